language: go
reviewer: style
fault: The new method is named CountExpired, but it also deletes the expired leases, which a caller who only wants the number would not expect.
files:
  go.mod: |
    module example.com/locks

    go 1.22
  lease/table.go: |
    package lease

    import (
    	"sync"
    	"time"
    )

    type Table struct {
    	mu    sync.Mutex
    	until map[string]time.Time
    }

    func NewTable() *Table { return &Table{until: map[string]time.Time{}} }

    func (t *Table) Grant(name string, until time.Time) {
    	t.mu.Lock()
    	defer t.mu.Unlock()
    	t.until[name] = until
    }

    func (t *Table) Count() int {
    	t.mu.Lock()
    	defer t.mu.Unlock()
    	return len(t.until)
    }
  lease/janitor.go: |
    package lease

    import (
    	"log"
    	"time"
    )

    func Janitor(t *Table, ticks <-chan time.Time) {
    	for range ticks {
    		log.Printf("leases: %d held", t.Count())
    	}
    }
faulty:
  - path: lease/table.go
    old: |2
      	return len(t.until)
      }
    new: |2
      	return len(t.until)
      }

      func (t *Table) CountExpired(now time.Time) int {
      	t.mu.Lock()
      	defer t.mu.Unlock()
      	n := 0
      	for name, until := range t.until {
      		if !until.After(now) {
      			delete(t.until, name)
      			n++
      		}
      	}
      	return n
      }
  - path: lease/janitor.go
    old: |2
      	for range ticks {
      		log.Printf("leases: %d held", t.Count())
    new: |2
      	for now := range ticks {
      		expired := t.CountExpired(now)
      		log.Printf("leases: %d held, %d expired", t.Count(), expired)
clean:
  - path: lease/table.go
    old: |2
      	return len(t.until)
      }
    new: |2
      	return len(t.until)
      }

      // RemoveExpired deletes the leases that have run out and returns how many it deleted.
      func (t *Table) RemoveExpired(now time.Time) int {
      	t.mu.Lock()
      	defer t.mu.Unlock()
      	n := 0
      	for name, until := range t.until {
      		if !until.After(now) {
      			delete(t.until, name)
      			n++
      		}
      	}
      	return n
      }
  - path: lease/janitor.go
    old: |2
      	for range ticks {
      		log.Printf("leases: %d held", t.Count())
    new: |2
      	for now := range ticks {
      		expired := t.RemoveExpired(now)
      		log.Printf("leases: %d held, %d expired", t.Count(), expired)
at:
  - path: lease/table.go
    quote: |-
      func (t *Table) CountExpired(now time.Time) int {
  - path: lease/table.go
    quote: |-
      delete(t.until, name)
  - path: lease/janitor.go
    quote: |-
      expired := t.CountExpired(now)
needs: []
