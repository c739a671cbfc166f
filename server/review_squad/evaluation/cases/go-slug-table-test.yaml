language: go
reviewer: tests
fault: The table test compares Make(tt.title) with itself instead of with tt.want, so no row can fail whatever slug is made.
files:
  go.mod: |
    module example.com/wiki

    go 1.22
  slug/slug.go: |
    package slug

    import (
    	"strings"
    	"unicode"
    )

    func Make(title string) string {
    	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool {
    		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
    	})
    	return strings.Join(words, "-")
    }
  slug/slug_test.go: |
    package slug

    import "testing"

    func TestMake(t *testing.T) {
    	if got := Make("Getting Started"); got != "getting-started" {
    		t.Errorf("got %q", got)
    	}
    }
  page/page.go: |
    package page

    import "example.com/wiki/slug"

    type Page struct{ Title, Path string }

    func Make(title string) Page {
    	return Page{Title: title, Path: "/wiki/" + slug.Make(title)}
    }
faulty:
  - path: slug/slug_test.go
    old: |2
      	if got := Make("Getting Started"); got != "getting-started" {
      		t.Errorf("got %q", got)
    new: |2
      	tests := []struct{ name, title, want string }{
      		{"spaces", "Getting Started", "getting-started"},
      		{"punctuation", "Why, and how?", "why-and-how"},
      		{"digits", "Release 2.1", "release-2-1"},
      		{"empty", "", ""},
      	}
      	for _, tt := range tests {
      		t.Run(tt.name, func(t *testing.T) {
      			got := Make(tt.title)
      			if want := Make(tt.title); got != want {
      				t.Errorf("Make(%q) = %q, want %q", tt.title, got, tt.want)
      			}
      		})
clean:
  - path: slug/slug_test.go
    old: |2
      	if got := Make("Getting Started"); got != "getting-started" {
      		t.Errorf("got %q", got)
    new: |2
      	tests := []struct{ name, title, want string }{
      		{"spaces", "Getting Started", "getting-started"},
      		{"punctuation", "Why, and how?", "why-and-how"},
      		{"digits", "Release 2.1", "release-2-1"},
      		{"empty", "", ""},
      	}
      	for _, tt := range tests {
      		t.Run(tt.name, func(t *testing.T) {
      			got := Make(tt.title)
      			if got != tt.want {
      				t.Errorf("Make(%q) = %q, want %q", tt.title, got, tt.want)
      			}
      		})
at:
  - path: slug/slug_test.go
    quote: |-
      if want := Make(tt.title); got != want {
needs: []
