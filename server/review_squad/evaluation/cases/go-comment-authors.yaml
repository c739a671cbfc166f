language: go
reviewer: security
fault: The public comments response now embeds the whole accounts.User, whose exported fields include the email address and password hash.
files:
  go.mod: |
    module example.com/blog

    go 1.22
  accounts/user.go: |
    package accounts

    type User struct {
    	ID           int64  `json:"id"`
    	Handle       string `json:"handle"`
    	AvatarURL    string `json:"avatar_url"`
    	Email        string `json:"email"`
    	PasswordHash string `json:"password_hash"`
    }

    func (u User) Mention() string { return "@" + u.Handle }
  feed/user.go: |
    package feed

    // User is the author element of an Atom entry.
    type User struct {
    	Name string `xml:"name"`
    	URI  string `xml:"uri"`
    }
  api/comments.go: |
    package api

    import (
    	"encoding/json"
    	"io"

    	"example.com/blog/accounts"
    )

    type Comment struct {
    	Body   string
    	Author accounts.User
    }

    type commentJSON struct {
    	Body   string `json:"body"`
    	Handle string `json:"handle"`
    }

    // WriteComments renders the comments shown under a published post.
    func WriteComments(w io.Writer, comments []Comment) error {
    	out := make([]commentJSON, 0, len(comments))
    	for _, c := range comments {
    		out = append(out, commentJSON{Body: c.Body, Handle: c.Author.Handle})
    	}
    	return json.NewEncoder(w).Encode(out)
    }
faulty:
  - path: api/comments.go
    old: |2
      	Body   string `json:"body"`
      	Handle string `json:"handle"`
    new: |2
      	Body   string        `json:"body"`
      	Handle string        `json:"handle"`
      	Author accounts.User `json:"author"`
  - path: api/comments.go
    old: |2
      		out = append(out, commentJSON{Body: c.Body, Handle: c.Author.Handle})
    new: |2
      		out = append(out, commentJSON{
      			Body:   c.Body,
      			Handle: c.Author.Handle,
      			Author: c.Author,
      		})
clean:
  - path: api/comments.go
    old: |
      type commentJSON struct {
      	Body   string `json:"body"`
      	Handle string `json:"handle"`
    new: |
      type authorJSON struct {
      	Handle    string `json:"handle"`
      	AvatarURL string `json:"avatar_url"`
      }

      type commentJSON struct {
      	Body   string     `json:"body"`
      	Handle string     `json:"handle"`
      	Author authorJSON `json:"author"`
  - path: api/comments.go
    old: |2
      		out = append(out, commentJSON{Body: c.Body, Handle: c.Author.Handle})
    new: |2
      		out = append(out, commentJSON{
      			Body:   c.Body,
      			Handle: c.Author.Handle,
      			Author: authorJSON{Handle: c.Author.Handle, AvatarURL: c.Author.AvatarURL},
      		})
at:
  - path: api/comments.go
    quote: |-
      Author accounts.User `json:"author"`
  - path: api/comments.go
    quote: |-
      Author: c.Author,
needs:
  - path: accounts/user.go
    quote: |-
      Email        string `json:"email"`
  - path: accounts/user.go
    quote: |-
      PasswordHash string `json:"password_hash"`
