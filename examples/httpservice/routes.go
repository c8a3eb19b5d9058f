package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"

	"github.com/hudi-go/hudi/table"
)

// Order is a row. Of two with one ID, the larger Version stays.
type Order struct {
	ID      string `hudi:"id,key" json:"id"`
	Status  string `hudi:"status,enum(new|paid|sent)" json:"status"`
	Version int64  `hudi:"version,ordering" json:"version"`
}

// routes shares one open table among all requests. A write is durable once it is answered.
func routes(orders *table.Table) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("PUT /orders/{id}", answer(func(r *http.Request) (any, error) {
		var order Order
		if err := json.NewDecoder(r.Body).Decode(&order); err != nil {
			return nil, fmt.Errorf("%w: %w", table.ErrInvalid, err)
		}
		order.ID = r.PathValue("id")
		return orders.Upsert(r.Context(), table.Structs([]Order{order}))
	}))
	mux.Handle("GET /orders/{id}", answer(func(r *http.Request) (any, error) {
		snapshot, err := orders.Snapshot(r.Context())
		if err != nil {
			return nil, err
		}
		return table.Get[Order](r.Context(), snapshot, r.PathValue("id"))
	}))
	mux.Handle("DELETE /orders/{id}", answer(func(r *http.Request) (any, error) {
		return orders.Delete(r.Context(), table.Maps([]map[string]any{{"id": r.PathValue("id")}}))
	}))
	return http.MaxBytesHandler(mux, 1<<20)
}

// answer sends a result as JSON, or the status that its error calls for.
func answer(handle func(*http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch result, err := handle(r); {
		case err == nil:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(result) // fails only if the client has gone
		case errors.Is(err, table.ErrNotFound):
			http.NotFound(w, r)
		case errors.Is(err, table.ErrInvalid):
			http.Error(w, err.Error(), http.StatusBadRequest)
		default:
			log.Print(err) // it can name files, so the client does not get it
			http.Error(w, "try again", http.StatusServiceUnavailable)
		}
	}
}
