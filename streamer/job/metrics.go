package job

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/hudi-go/hudi/metrics/prometheus"
	"github.com/hudi-go/hudi/streamer"
)

func (j *Job) describeMetrics() {
	const reporterKey = "hoodie.metrics.reporter.type"
	s := j.settings
	j.MetricsAddress = parsed(s, "", parseAddress, "--metrics-address")
	isPrometheus := s.has(reporterKey) && strings.EqualFold(strings.TrimSpace(s.given[reporterKey].Value), "PROMETHEUS")
	// Hudi's other reporters change no result, so a job that has one still runs.
	s.within(isPrometheus && j.MetricsAddress == "", func() {
		s.within(s.isOn(false, "hoodie.metrics.on"), func() {
			s.find(reporterKey)
			// On every interface, as Hudi does.
			address := parsed(s, ":9090", func(port string) (string, error) { return parseAddress(":" + port) }, "hoodie.metrics.prometheus.port")
			if !s.idle {
				j.MetricsAddress = address
			}
		})
	})
	s.within(j.MetricsAddress != "", func() {
		j.Metrics.StallAfter = s.seconds(int((prometheus.DefaultStallAfter+j.Streamer.Interval)/time.Second), "--stall-seconds")
	})
}

func parseAddress(address string) (string, error) {
	_, port, err := net.SplitHostPort(address)
	if err != nil {
		return "", errors.New("give HOST:PORT, or :PORT for every interface")
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", errors.New("give a port from 0 to 65535")
	}
	return address, nil
}

// serveMetrics listens, if the job asks for that, until the job's closers run.
func (j *Job) serveMetrics(ctx context.Context, s *streamer.Streamer) error {
	if j.MetricsAddress == "" {
		return nil
	}
	metrics, err := prometheus.New(j.Metrics)
	if err != nil {
		return err
	}
	server, err := metrics.Listen(ctx, j.MetricsAddress)
	if err != nil {
		return fmt.Errorf("serving metrics: %w", err)
	}
	s.Hooks, j.closers = metrics.StreamerHooks(), append(j.closers, server)
	j.env.Logger.InfoContext(ctx, "serving /metrics and /healthz", "address", server.Addr().String())
	return nil
}
