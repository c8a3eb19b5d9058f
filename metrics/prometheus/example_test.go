package prometheus_test

import (
	"context"
	"fmt"
	"log"

	prom "github.com/prometheus/client_golang/prometheus"

	"github.com/hudi-go/hudi/metrics/prometheus"
	"github.com/hudi-go/hudi/table"
)

func Example() {
	ctx := context.Background()
	metrics, err := prometheus.New(prometheus.Options{Labels: map[string]string{"table": "orders"}})
	if err != nil {
		log.Fatal(err)
	}
	orders, err := table.Create(ctx, inMemory(), table.Config{Schema: table.SchemaOf[order]()}, table.WithHooks(metrics.Hooks()))
	if err != nil {
		log.Fatal(err)
	}
	metrics.Watch(orders)
	registry := prom.NewRegistry()
	registry.MustRegister(metrics)

	if _, err := orders.Upsert(ctx, table.Structs([]order{{1, "new"}})); err != nil {
		log.Fatal(err)
	}
	families, err := registry.Gather()
	fmt.Println(families[0].GetName(), families[0].GetMetric()[0].GetCounter().GetValue(), err)
	// Output: hudi_commits_total 1 <nil>
}
