language: go
reviewer: correctness
fault: Each upstream's weight is divided by the total in integers before it is multiplied, so with two or more upstreams every share is 0 and each gets only the minimum of one connection.
files:
  go.mod: |
    module example.com/balancer

    go 1.22
  pool/limits.go: |
    package pool

    // Limits gives each upstream its part of a soft budget of connections, and at least one.
    func Limits(upstreams []Upstream, budget int) map[string]int {
    	limits := make(map[string]int, len(upstreams))
    	for _, u := range upstreams {
    		limits[u.Name] = max(1, budget/len(upstreams))
    	}
    	return limits
    }
  pool/upstream.go: |
    package pool

    type Upstream struct {
    	Name string
    }

    func Names(upstreams []Upstream) []string {
    	names := make([]string, len(upstreams))
    	for i, u := range upstreams {
    		names[i] = u.Name
    	}
    	return names
    }
  pool/limits_test.go: |
    package pool

    import "testing"

    func TestOneUpstreamGetsTheWholeBudget(t *testing.T) {
    	if got := Limits([]Upstream{{Name: "east"}}, 40)["east"]; got != 40 {
    		t.Fatalf("got %d, want 40", got)
    	}
    }
faulty:
  - path: pool/limits.go
    old: |
      func Limits(upstreams []Upstream, budget int) map[string]int {
    new: |
      func Limits(upstreams []Upstream, budget int) map[string]int {
      	total := 0
      	for _, u := range upstreams {
      		total += u.weight()
      	}
  - path: pool/limits.go
    old: |2
      		limits[u.Name] = max(1, budget/len(upstreams))
    new: |2
      		share := u.weight() / total
      		limits[u.Name] = max(1, share*budget)
  - path: pool/upstream.go
    old: |2
      	Name string
      }
    new: |2
      	Name   string
      	Weight uint8 // 0 counts as 1
      }

      func (u Upstream) weight() int { return max(1, int(u.Weight)) }
clean:
  - path: pool/limits.go
    old: |
      func Limits(upstreams []Upstream, budget int) map[string]int {
    new: |
      func Limits(upstreams []Upstream, budget int) map[string]int {
      	total := 0
      	for _, u := range upstreams {
      		total += u.weight()
      	}
  - path: pool/limits.go
    old: |2
      		limits[u.Name] = max(1, budget/len(upstreams))
    new: |2
      		limits[u.Name] = max(1, budget*u.weight()/total)
  - path: pool/upstream.go
    old: |2
      	Name string
      }
    new: |2
      	Name   string
      	Weight uint8 // 0 counts as 1
      }

      func (u Upstream) weight() int { return max(1, int(u.Weight)) }
at:
  - path: pool/limits.go
    quote: |-
      share := u.weight() / total
  - path: pool/limits.go
    quote: |-
      limits[u.Name] = max(1, share*budget)
needs: []
