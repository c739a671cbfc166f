language: go
reviewer: correctness
fault: The loop declares its own err, so when all three attempts fail Publish returns the outer nil and the outbox drops an event that was never sent.
files:
  go.mod: |
    module example.com/events

    go 1.22
  outbox/publish.go: |
    package outbox

    // Broker ignores a second message with the same id.
    type Broker interface {
    	Send(id string, body []byte) error
    }

    func Publish(b Broker, e Event) error {
    	return b.Send(e.ID, e.Body)
    }
  outbox/outbox.go: |
    package outbox

    type Event struct {
    	ID   string
    	Body []byte
    }

    type Outbox struct{ queue []Event }

    func (o *Outbox) Add(e Event) { o.queue = append(o.queue, e) }

    func (o *Outbox) Drain(b Broker) error {
    	for len(o.queue) > 0 {
    		if err := Publish(b, o.queue[0]); err != nil {
    			return err
    		}
    		o.queue = o.queue[1:]
    	}
    	return nil
    }
  stats/stats.go: |
    package stats

    import "expvar"

    func Publish(name string, read func() int) {
    	expvar.Publish(name, expvar.Func(func() any { return read() }))
    }
faulty:
  - path: outbox/publish.go
    old: |
      package outbox
    new: |
      package outbox

      import (
      	"log"
      	"time"
      )

      const maxAttempts = 3
  - path: outbox/publish.go
    old: |2
      	return b.Send(e.ID, e.Body)
    new: |2
      	var err error
      	for attempt := 0; attempt < maxAttempts; attempt++ {
      		time.Sleep(time.Duration(attempt) * 200 * time.Millisecond)
      		err := b.Send(e.ID, e.Body)
      		if err == nil {
      			return nil
      		}
      		log.Printf("publish %s, attempt %d: %v", e.ID, attempt+1, err)
      	}
      	return err
clean:
  - path: outbox/publish.go
    old: |
      package outbox
    new: |
      package outbox

      import (
      	"log"
      	"time"
      )

      const maxAttempts = 3
  - path: outbox/publish.go
    old: |2
      	return b.Send(e.ID, e.Body)
    new: |2
      	var err error
      	for attempt := 0; attempt < maxAttempts; attempt++ {
      		time.Sleep(time.Duration(attempt) * 200 * time.Millisecond)
      		err = b.Send(e.ID, e.Body)
      		if err == nil {
      			return nil
      		}
      		log.Printf("publish %s, attempt %d: %v", e.ID, attempt+1, err)
      	}
      	return err
at:
  - path: outbox/publish.go
    quote: |-
      err := b.Send(e.ID, e.Body)
  - path: outbox/publish.go
    quote: |-
      return err
needs: []
