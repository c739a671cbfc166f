language: go
reviewer: correctness
fault: The Sink interface says a record's bytes are reused after Write returns, but the batching sink keeps the slice, so earlier records in a batch are overwritten by later input.
files:
  go.mod: |
    module example.com/shipper

    go 1.22
  pipe/pipe.go: |
    package pipe

    import (
    	"bufio"
    	"errors"
    	"io"
    )

    // Sink receives records from a single goroutine.
    type Sink interface {
    	// Write takes one record. Its bytes are reused once Write returns.
    	Write(record []byte) error
    	Close() error
    }

    // Copy feeds each line of r to sink and closes it.
    func Copy(sink Sink, r io.Reader) error {
    	lines := bufio.NewScanner(r)
    	for lines.Scan() {
    		if err := sink.Write(lines.Bytes()); err != nil {
    			return errors.Join(err, sink.Close())
    		}
    	}
    	return errors.Join(lines.Err(), sink.Close())
    }
  sinks/remote.go: |
    package sinks

    import "example.com/shipper/pipe"

    type remote struct {
    	send func(records [][]byte) error
    }

    func NewRemote(send func(records [][]byte) error) pipe.Sink {
    	return &remote{send: send}
    }

    func (r *remote) Write(record []byte) error {
    	return r.send([][]byte{record})
    }

    func (r *remote) Close() error {
    	return nil
    }
  sinks/counter.go: |
    package sinks

    // Counter discards records and totals their size.
    type Counter struct{ Bytes int }

    func (c *Counter) Write(record []byte) error {
    	c.Bytes += len(record)
    	return nil
    }

    func (c *Counter) Close() error { return nil }
faulty:
  - path: sinks/remote.go
    old: |
      type remote struct {
      	send func(records [][]byte) error
    new: |
      const batchSize = 500

      type remote struct {
      	send    func(records [][]byte) error
      	pending [][]byte
  - path: sinks/remote.go
    old: |2
      	return r.send([][]byte{record})
    new: |2
      	r.pending = append(r.pending, record)
      	if len(r.pending) < batchSize {
      		return nil
      	}
      	return r.flush()
      }

      func (r *remote) flush() error {
      	if len(r.pending) == 0 {
      		return nil
      	}
      	if err := r.send(r.pending); err != nil {
      		return err
      	}
      	r.pending = nil
      	return nil
  - path: sinks/remote.go
    old: |
      func (r *remote) Close() error {
      	return nil
    new: |
      func (r *remote) Close() error {
      	return r.flush()
clean:
  - path: sinks/remote.go
    old: |
      type remote struct {
      	send func(records [][]byte) error
    new: |
      const batchSize = 500

      type remote struct {
      	send    func(records [][]byte) error
      	pending [][]byte
  - path: sinks/remote.go
    old: |2
      	return r.send([][]byte{record})
    new: |2
      	r.pending = append(r.pending, append([]byte(nil), record...))
      	if len(r.pending) < batchSize {
      		return nil
      	}
      	return r.flush()
      }

      func (r *remote) flush() error {
      	if len(r.pending) == 0 {
      		return nil
      	}
      	if err := r.send(r.pending); err != nil {
      		return err
      	}
      	r.pending = nil
      	return nil
  - path: sinks/remote.go
    old: |
      func (r *remote) Close() error {
      	return nil
    new: |
      func (r *remote) Close() error {
      	return r.flush()
at:
  - path: sinks/remote.go
    quote: |-
      r.pending = append(r.pending, record)
needs:
  - path: pipe/pipe.go
    quote: |-
      // Write takes one record. Its bytes are reused once Write returns.
