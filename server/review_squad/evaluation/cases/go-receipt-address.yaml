language: go
reviewer: correctness
fault: Addresses.Default returns nil and no error for a customer with no saved address, so building that customer's receipt panics on a nil pointer.
files:
  go.mod: |
    module example.com/shop

    go 1.22
  store/addresses.go: |
    package store

    import (
    	"context"
    	"database/sql"
    	"errors"
    )

    type Address struct {
    	Street string
    	City   string
    }

    type Addresses struct{ DB *sql.DB }

    func (s Addresses) Default(ctx context.Context, customerID int64) (*Address, error) {
    	var a Address
    	err := s.DB.QueryRowContext(ctx,
    		"SELECT street, city FROM addresses WHERE customer_id = $1 AND is_default", customerID,
    	).Scan(&a.Street, &a.City)
    	if errors.Is(err, sql.ErrNoRows) {
    		return nil, nil
    	}
    	if err != nil {
    		return nil, err
    	}
    	return &a, nil
    }
  store/currencies.go: |
    package store

    import (
    	"context"
    	"database/sql"
    )

    type Currencies struct{ DB *sql.DB }

    func (s Currencies) Default(ctx context.Context, customerID int64) (string, error) {
    	var code string
    	err := s.DB.QueryRowContext(ctx, "SELECT currency FROM customers WHERE id = $1", customerID).Scan(&code)
    	return code, err
    }
  receipt/receipt.go: |
    package receipt

    import (
    	"context"
    	"fmt"

    	"example.com/shop/store"
    )

    type Builder struct {
    	Currencies store.Currencies
    	Addresses  store.Addresses
    }

    func (b Builder) Header(ctx context.Context, customerID, orderID int64) ([]string, error) {
    	currency, err := b.Currencies.Default(ctx, customerID)
    	if err != nil {
    		return nil, fmt.Errorf("load currency: %w", err)
    	}
    	lines := []string{fmt.Sprintf("Order %d", orderID), "Prices in " + currency}
    	return lines, nil
    }
faulty:
  - path: receipt/receipt.go
    old: |2
      	lines := []string{fmt.Sprintf("Order %d", orderID), "Prices in " + currency}
    new: |2
      	lines := []string{fmt.Sprintf("Order %d", orderID), "Prices in " + currency}
      	addr, err := b.Addresses.Default(ctx, customerID)
      	if err != nil {
      		return nil, fmt.Errorf("load address: %w", err)
      	}
      	lines = append(lines, addr.Street, addr.City)
clean:
  - path: receipt/receipt.go
    old: |2
      	lines := []string{fmt.Sprintf("Order %d", orderID), "Prices in " + currency}
    new: |2
      	lines := []string{fmt.Sprintf("Order %d", orderID), "Prices in " + currency}
      	addr, err := b.Addresses.Default(ctx, customerID)
      	if err != nil {
      		return nil, fmt.Errorf("load address: %w", err)
      	}
      	if addr != nil {
      		lines = append(lines, addr.Street, addr.City)
      	}
at:
  - path: receipt/receipt.go
    quote: |-
      addr, err := b.Addresses.Default(ctx, customerID)
  - path: receipt/receipt.go
    quote: |-
      lines = append(lines, addr.Street, addr.City)
needs:
  - path: store/addresses.go
    quote: |-
      if errors.Is(err, sql.ErrNoRows) {
  - path: store/addresses.go
    quote: |-
      return nil, nil
