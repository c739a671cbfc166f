language: go
reviewer: security
fault: Roles are numbered from the most powerful down, so role < Maintainer refuses owners and lets developers and guests add deploy keys.
files:
  go.mod: |
    module example.com/forge

    go 1.22
  auth/role.go: |
    package auth

    type Role int

    const (
    	Owner Role = iota + 1
    	Maintainer
    	Developer
    	Guest
    )

    // Members reports a user's role in a project, if they have one.
    type Members interface {
    	RoleOf(projectID, userID int64) (Role, bool)
    }
  project/keys.go: |
    package project

    import (
    	"errors"

    	"example.com/forge/auth"
    )

    var ErrForbidden = errors.New("forbidden")

    type Keys struct {
    	Members auth.Members
    	Save    func(projectID int64, publicKey string) error
    }

    func (k Keys) Add(projectID, userID int64, publicKey string) error {
    	role, ok := k.Members.RoleOf(projectID, userID)
    	if !ok || role != auth.Owner {
    		return ErrForbidden
    	}
    	return k.Save(projectID, publicKey)
    }
  cluster/role.go: |
    package cluster

    type Role int

    const (
    	Follower Role = iota
    	Candidate
    	Leader
    )

    func (r Role) AcceptsWrites() bool { return r >= Leader }
faulty:
  - path: project/keys.go
    old: |2
      	"errors"
    new: |2
      	"errors"
      	"fmt"
  - path: project/keys.go
    old: |2
      	if !ok || role != auth.Owner {
      		return ErrForbidden
    new: |2
      	if !ok {
      		return ErrForbidden
      	}
      	if role < auth.Maintainer {
      		return fmt.Errorf("%w: only maintainers and owners add deploy keys", ErrForbidden)
clean:
  - path: project/keys.go
    old: |2
      	"errors"
    new: |2
      	"errors"
      	"fmt"
  - path: project/keys.go
    old: |2
      	if !ok || role != auth.Owner {
      		return ErrForbidden
    new: |2
      	if !ok {
      		return ErrForbidden
      	}
      	if role != auth.Owner && role != auth.Maintainer {
      		return fmt.Errorf("%w: only maintainers and owners add deploy keys", ErrForbidden)
at:
  - path: project/keys.go
    quote: |-
      if role < auth.Maintainer {
needs:
  - path: auth/role.go
    quote: |-
      Owner Role = iota + 1
  - path: auth/role.go
    quote: |-
      Maintainer
  - path: auth/role.go
    quote: |-
      Guest
