package prometheus

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	prom "github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/hudi-go/hudi/internal/errs"
)

// Handler serves /metrics, with Go's and the process's own, and /healthz, which is 503 while [Metrics.Health] fails.
func (m *Metrics) Handler() http.Handler {
	registry := prom.NewRegistry()
	registry.MustRegister(m, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{})) // New has checked m
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if err := m.Health(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		} else {
			_, _ = io.WriteString(w, "ok\n") // the status has said it
		}
	})
	return mux
}

// Server serves a [Metrics.Handler] until it is closed.
type Server struct {
	http    http.Server
	address net.Addr
	done    chan struct{}
	err     error
}

// Listen serves Handler at an address such as "127.0.0.1:9090", over HTTP and to anyone who can reach it. The context bounds only the call.
func (m *Metrics) Listen(ctx context.Context, address string) (*Server, error) {
	if address == "" {
		return nil, errs.New(errs.Invalid, "the address to serve metrics at is empty")
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	s := &Server{address: listener.Addr(), done: make(chan struct{})}
	s.http = http.Server{Handler: m.Handler(), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	go func() {
		defer close(s.done)
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.err = err
		}
	}()
	return s, nil
}

// Addr has the port that was chosen, if 0 was asked for.
func (s *Server) Addr() net.Addr { return s.address }

// Close stops serving. It returns the error, if any, that had stopped the server before.
func (s *Server) Close() error {
	err := s.http.Close()
	<-s.done
	return errors.Join(s.err, err)
}
