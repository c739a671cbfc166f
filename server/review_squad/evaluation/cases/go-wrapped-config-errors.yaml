language: go
reviewer: correctness
fault: Load now wraps the read error, but its caller tests it with os.IsNotExist, which does not unwrap, so a missing config file stops the program instead of giving the defaults.
files:
  go.mod: |
    module example.com/notes

    go 1.22
  config/config.go: |
    package config

    import (
    	"encoding/json"
    	"os"
    )

    type Config struct {
    	Editor string `json:"editor"`
    }

    func Defaults() Config { return Config{Editor: "vi"} }

    func Load(path string) (Config, error) {
    	data, err := os.ReadFile(path)
    	if err != nil {
    		return Config{}, err
    	}
    	c := Defaults()
    	if err := json.Unmarshal(data, &c); err != nil {
    		return Config{}, err
    	}
    	return c, nil
    }
  cmd/notes/main.go: |
    package main

    import (
    	"fmt"
    	"log"
    	"os"

    	"example.com/notes/config"
    )

    func main() {
    	cfg, err := config.Load("notes.json")
    	if os.IsNotExist(err) {
    		cfg = config.Defaults()
    	} else if err != nil {
    		log.Fatal(err)
    	}
    	fmt.Println("editing with", cfg.Editor)
    }
  index/index.go: |
    package index

    import (
    	"os"
    	"strings"
    )

    func Load(path string) ([]string, error) {
    	data, err := os.ReadFile(path)
    	if os.IsNotExist(err) {
    		return nil, nil
    	}
    	return strings.Fields(string(data)), err
    }
faulty:
  - path: config/config.go
    old: |2
      	"encoding/json"
    new: |2
      	"encoding/json"
      	"fmt"
  - path: config/config.go
    old: |2
      	if err != nil {
      		return Config{}, err
    new: |2
      	if err != nil {
      		return Config{}, fmt.Errorf("read config: %w", err)
  - path: config/config.go
    old: |2
      	if err := json.Unmarshal(data, &c); err != nil {
      		return Config{}, err
    new: |2
      	if err := json.Unmarshal(data, &c); err != nil {
      		return Config{}, fmt.Errorf("parse config %s: %w", path, err)
clean:
  - path: config/config.go
    old: |2
      	"encoding/json"
    new: |2
      	"encoding/json"
      	"fmt"
  - path: config/config.go
    old: |2
      	if err != nil {
      		return Config{}, err
    new: |2
      	if err != nil {
      		return Config{}, fmt.Errorf("read config: %w", err)
  - path: config/config.go
    old: |2
      	if err := json.Unmarshal(data, &c); err != nil {
      		return Config{}, err
    new: |2
      	if err := json.Unmarshal(data, &c); err != nil {
      		return Config{}, fmt.Errorf("parse config %s: %w", path, err)
  - path: cmd/notes/main.go
    old: |
      import (
    new: |
      import (
      	"errors"
  - path: cmd/notes/main.go
    old: |2
      	if os.IsNotExist(err) {
    new: |2
      	if errors.Is(err, os.ErrNotExist) {
at:
  - path: config/config.go
    quote: |-
      return Config{}, fmt.Errorf("read config: %w", err)
needs:
  - path: cmd/notes/main.go
    quote: |-
      if os.IsNotExist(err) {
