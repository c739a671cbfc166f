language: go
reviewer: correctness
fault: Join holds the room's mutex when it calls full, which locks the same mutex, so the first new member to join deadlocks the room.
files:
  go.mod: |
    module example.com/chat

    go 1.22
  room/room.go: |
    package room

    import (
    	"errors"
    	"sync"
    )

    var ErrTaken = errors.New("that name is taken")

    type Room struct {
    	mu       sync.Mutex
    	capacity int
    	members  map[string]bool
    }

    func New(capacity int) *Room {
    	return &Room{capacity: capacity, members: map[string]bool{}}
    }

    func (r *Room) Join(name string) error {
    	r.mu.Lock()
    	defer r.mu.Unlock()
    	if r.members[name] {
    		return ErrTaken
    	}
    	r.members[name] = true
    	return nil
    }

    func (r *Room) Leave(name string) {
    	r.mu.Lock()
    	defer r.mu.Unlock()
    	delete(r.members, name)
    }
  room/lobby.go: |
    package room

    // Open returns the rooms that have space.
    func Open(rooms []*Room) []*Room {
    	var open []*Room
    	for _, r := range rooms {
    		if !r.full() {
    			open = append(open, r)
    		}
    	}
    	return open
    }

    func (r *Room) full() bool {
    	r.mu.Lock()
    	defer r.mu.Unlock()
    	return len(r.members) >= r.capacity
    }
  room/history.go: |
    package room

    type History struct {
    	Limit int
    	lines []string
    }

    func (h *History) full() bool { return len(h.lines) >= h.Limit }

    func (h *History) Add(line string) {
    	if h.full() && len(h.lines) > 0 {
    		h.lines = h.lines[1:]
    	}
    	h.lines = append(h.lines, line)
    }
faulty:
  - path: room/room.go
    old: |
      var ErrTaken = errors.New("that name is taken")
    new: |
      var (
      	ErrTaken = errors.New("that name is taken")
      	ErrFull  = errors.New("the room is full")
      )
  - path: room/room.go
    old: |2
      	}
    new: |2
      	}
      	if r.full() {
      		return ErrFull
      	}
clean:
  - path: room/room.go
    old: |
      var ErrTaken = errors.New("that name is taken")
    new: |
      var (
      	ErrTaken = errors.New("that name is taken")
      	ErrFull  = errors.New("the room is full")
      )
  - path: room/room.go
    old: |2
      	}
    new: |2
      	}
      	if len(r.members) >= r.capacity {
      		return ErrFull
      	}
at:
  - path: room/room.go
    quote: |-
      if r.full() {
needs:
  - path: room/room.go
    quote: |-
      func (r *Room) Join(name string) error {
      	r.mu.Lock()
  - path: room/lobby.go
    quote: |-
      r.mu.Lock()
