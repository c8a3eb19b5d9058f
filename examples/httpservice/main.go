// Httpservice embeds a table in an HTTP service. Other processes can write the table meanwhile.
//
//	go run ./examples/httpservice FOLDER
//	curl -X PUT -d '{"status":"paid","version":1}' 127.0.0.1:8080/orders/42
//	curl 127.0.0.1:8080/orders/42
package main

import (
	"context"
	"errors"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/templates"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: httpservice FOLDER")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	listener, err := net.Listen("tcp", "127.0.0.1:8080")
	if err == nil {
		err = serve(ctx, listener, storage.Dir(os.Args[1]))
	}
	if err != nil {
		log.Fatal(err)
	}
}

// serve answers requests until ctx ends, and then finishes those that have begun.
func serve(ctx context.Context, listener net.Listener, loc storage.Location) error {
	config := templates.FrequentUpdates(table.SchemaOf[Order]())
	config.Compaction.Mode, config.Retention.Mode = table.Background, table.Background // so that no request waits for them
	orders, err := table.OpenOrCreate(ctx, loc, config)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: routes(orders), ReadHeaderTimeout: 10 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	return errors.Join(err, server.Shutdown(grace), orders.Close(grace))
}
