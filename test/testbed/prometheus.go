package testbed

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/golang/snappy"
	"google.golang.org/protobuf/encoding/protowire"
)

// Prometheus is a real server on loopback.
type Prometheus struct {
	*Daemon
	URL string
}

// StartPrometheus starts the program with that configuration and further flags, and keeps its files in the folder.
func StartPrometheus(ctx context.Context, program, folder, config string, flags ...string) (*Prometheus, error) {
	configFile := filepath.Join(folder, "prometheus.yaml")
	if err := os.WriteFile(configFile, []byte(config), 0o600); err != nil {
		return nil, err
	}
	port, err := FreePort()
	if err != nil {
		return nil, err
	}
	flags = append(flags, "--config.file="+configFile, "--storage.tsdb.path="+filepath.Join(folder, "data"),
		"--web.listen-address=127.0.0.1:"+port, "--web.enable-remote-write-receiver")
	daemon, err := StartDaemon(exec.CommandContext(ctx, program, flags...), filepath.Join(folder, "prometheus.log"))
	if err != nil {
		return nil, err
	}
	p := &Prometheus{Daemon: daemon, URL: "http://127.0.0.1:" + port}
	if err := daemon.Await(ctx, func(ctx context.Context) error { return p.request(ctx, http.MethodGet, "/-/ready", nil) }); err != nil {
		daemon.Stop()
		return nil, err
	}
	return p, nil
}

func (p *Prometheus) request(ctx context.Context, method, path string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, method, p.URL+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if text, _ := io.ReadAll(response.Body); response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s: %s", response.Status, text)
	}
	return nil
}

// Samples are series to store. The zero value is ready.
type Samples struct {
	// encoded holds each series as a TimeSeries of the remote write protocol, by its labels:
	// https://prometheus.io/docs/specs/prw/remote_write_spec/
	encoded map[string][]byte
}

// Add appends a sample to the series with these labels, which are written as name=value. Its times must rise.
func (s *Samples) Add(metric string, at time.Time, value float64, labels ...string) {
	if s.encoded == nil {
		s.encoded = map[string][]byte{}
	}
	key := metric + "\n" + strings.Join(labels, "\n")
	series := s.encoded[key]
	if series == nil {
		for _, label := range slices.Sorted(slices.Values(append([]string{"__name__=" + metric}, labels...))) {
			name, text, _ := strings.Cut(label, "=")
			series = appendField(series, 1, appendField(appendField(nil, 1, []byte(name)), 2, []byte(text)))
		}
	}
	sample := protowire.AppendFixed64(protowire.AppendTag(nil, 1, protowire.Fixed64Type), math.Float64bits(value))
	sample = protowire.AppendVarint(protowire.AppendTag(sample, 2, protowire.VarintType), uint64(at.UnixMilli()))
	s.encoded[key] = appendField(series, 2, sample)
}

func appendField(message []byte, number protowire.Number, content []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), content)
}

// Store backfills samples. Prometheus takes none that are more than an hour older than its newest.
func (p *Prometheus) Store(ctx context.Context, samples *Samples) error {
	var message []byte
	for _, series := range samples.encoded {
		message = appendField(message, 1, series)
	}
	return p.request(ctx, http.MethodPost, "/api/v1/write", snappy.Encode(nil, message))
}
