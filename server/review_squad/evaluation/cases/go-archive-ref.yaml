language: go
reviewer: security
fault: The ref query parameter is formatted into a shell command, so a ref that contains a semicolon runs any command on the server.
files:
  go.mod: |
    module example.com/snapshots

    go 1.22
  web/archive.go: |
    package web

    import (
    	"net/http"
    	"os/exec"
    )

    // Server publishes a repository whose whole history is public.
    type Server struct{ Repo string }

    func (s Server) Archive(w http.ResponseWriter, r *http.Request) {
    	cmd := exec.CommandContext(r.Context(), "git", "archive", "--format=tar.gz", "HEAD")
    	cmd.Dir = s.Repo
    	out, err := cmd.Output()
    	if err != nil {
    		http.Error(w, "could not build the archive", http.StatusInternalServerError)
    		return
    	}
    	w.Header().Set("Content-Type", "application/gzip")
    	w.Write(out)
    }
  web/routes.go: |
    package web

    import "net/http"

    func (s Server) Routes() http.Handler {
    	mux := http.NewServeMux()
    	mux.HandleFunc("GET /archive", s.Archive)
    	mux.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) {
    		w.WriteHeader(http.StatusNoContent)
    	})
    	return mux
    }
  logs/rotate.go: |
    package logs

    import (
    	"os"
    	"time"
    )

    func Archive(path string, now time.Time) error {
    	return os.Rename(path, path+now.Format(".20060102"))
    }
faulty:
  - path: web/archive.go
    old: |
      import (
    new: |
      import (
      	"fmt"
  - path: web/archive.go
    old: |2
      	cmd := exec.CommandContext(r.Context(), "git", "archive", "--format=tar.gz", "HEAD")
    new: |2
      	ref := r.URL.Query().Get("ref")
      	if ref == "" {
      		ref = "HEAD"
      	}
      	script := fmt.Sprintf("git archive --format=tar %s | gzip -9", ref)
      	cmd := exec.CommandContext(r.Context(), "sh", "-c", script)
clean:
  - path: web/archive.go
    old: |
      import (
      	"net/http"
      	"os/exec"
      )
    new: |
      import (
      	"bytes"
      	"errors"
      	"net/http"
      	"os/exec"
      	"regexp"
      )

      var validRef = regexp.MustCompile(`^\w[\w./-]*$`)
  - path: web/archive.go
    old: |2
      	cmd := exec.CommandContext(r.Context(), "git", "archive", "--format=tar.gz", "HEAD")
      	cmd.Dir = s.Repo
      	out, err := cmd.Output()
    new: |2
      	ref := r.URL.Query().Get("ref")
      	if ref == "" {
      		ref = "HEAD"
      	}
      	if !validRef.MatchString(ref) {
      		http.Error(w, "invalid ref", http.StatusBadRequest)
      		return
      	}
      	cmd := exec.CommandContext(r.Context(), "git", "archive", "--format=tar.gz", "-9", ref)
      	cmd.Dir = s.Repo
      	out, err := cmd.Output()
      	var exit *exec.ExitError
      	if errors.As(err, &exit) && bytes.Contains(bytes.ToLower(exit.Stderr), []byte("not a valid object name")) {
      		http.NotFound(w, r)
      		return
      	}
at:
  - path: web/archive.go
    quote: |-
      script := fmt.Sprintf("git archive --format=tar %s | gzip -9", ref)
  - path: web/archive.go
    quote: |-
      cmd := exec.CommandContext(r.Context(), "sh", "-c", script)
needs: []
