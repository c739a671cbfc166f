language: go
reviewer: security
fault: The signature is checked only when its header is present, so a request that leaves the header out is accepted as a genuine payment event.
files:
  go.mod: |
    module example.com/payments

    go 1.22
  hooks/verify.go: |
    package hooks

    import (
    	"crypto/hmac"
    	"crypto/sha256"
    	"encoding/hex"
    	"errors"
    	"net/http"
    )

    var ErrSignature = errors.New("bad signature")

    func sign(key, body []byte) []byte {
    	mac := hmac.New(sha256.New, key)
    	mac.Write(body)
    	return mac.Sum(nil)
    }

    func Verify(key []byte, header http.Header, body []byte) error {
    	got, err := hex.DecodeString(header.Get("X-Signature"))
    	if err != nil || !hmac.Equal(got, sign(key, body)) {
    		return ErrSignature
    	}
    	return nil
    }
  hooks/handler.go: |
    package hooks

    import (
    	"io"
    	"net/http"
    )

    func Handler(key []byte, markPaid func(event []byte) error) http.HandlerFunc {
    	return func(w http.ResponseWriter, r *http.Request) {
    		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
    		if err != nil || Verify(key, r.Header, body) != nil {
    			w.WriteHeader(http.StatusBadRequest)
    			return
    		}
    		if err := markPaid(body); err != nil {
    			w.WriteHeader(http.StatusInternalServerError)
    		}
    	}
    }
  hooks/verify_test.go: |
    package hooks

    import (
    	"net/http"
    	"testing"
    )

    func TestVerifyRejectsWrongSignature(t *testing.T) {
    	header := http.Header{"X-Signature": {"00"}}
    	if Verify([]byte("test"), header, []byte("{}")) == nil {
    		t.Fatal("accepted a wrong signature")
    	}
    }
faulty:
  - path: hooks/verify.go
    old: |2
      	"errors"
    new: |2
      	"errors"
      	"fmt"
  - path: hooks/verify.go
    old: |2
      	got, err := hex.DecodeString(header.Get("X-Signature"))
      	if err != nil || !hmac.Equal(got, sign(key, body)) {
      		return ErrSignature
    new: |2
      	for _, name := range []string{"Webhook-Signature", "X-Signature"} {
      		value := header.Get(name)
      		if value == "" {
      			continue
      		}
      		got, err := hex.DecodeString(value)
      		if err != nil || !hmac.Equal(got, sign(key, body)) {
      			return fmt.Errorf("%w in %s", ErrSignature, name)
      		}
clean:
  - path: hooks/verify.go
    old: |2
      	"errors"
    new: |2
      	"errors"
      	"fmt"
  - path: hooks/verify.go
    old: |2
      	got, err := hex.DecodeString(header.Get("X-Signature"))
      	if err != nil || !hmac.Equal(got, sign(key, body)) {
      		return ErrSignature
      	}
      	return nil
    new: |2
      	for _, name := range []string{"Webhook-Signature", "X-Signature"} {
      		value := header.Get(name)
      		if value == "" {
      			continue
      		}
      		got, err := hex.DecodeString(value)
      		if err != nil || !hmac.Equal(got, sign(key, body)) {
      			return fmt.Errorf("%w in %s", ErrSignature, name)
      		}
      		return nil
      	}
      	return ErrSignature
at:
  - path: hooks/verify.go
    quote: |-
      if value == "" {
  - path: hooks/verify.go
    quote: |-
      return nil
needs: []
