package provider

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/url"
	"time"
)

const reachTimeout = 5 * time.Second

// A Reacher can try whether its server is there, without taking a measurement.
type Reacher interface {
	Reach(ctx context.Context) error
	// Host is the server's name and port.
	Host() string
	// ProxiedNamespace is that of the Service, if the server is reached through the API server.
	ProxiedNamespace() string
}

func (s *service) Host() string { return s.address.Host }

func (s *service) ProxiedNamespace() string {
	if s.proxy == nil {
		return ""
	}
	return s.proxy.namespace
}

// Reach only opens a connection, since a request to a web metric's address may have effects. The service proxy
// cannot do so little, and asks for the root.
func (s *service) Reach(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, reachTimeout)
	defer cancel()
	root := &url.URL{Scheme: s.address.Scheme, Host: s.address.Host, Path: "/"}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, root.String(), nil)
	if err != nil {
		return err
	}
	if s.proxy != nil {
		response, err := s.proxy.RoundTrip(request)
		if err != nil {
			return s.describeError(ctx, err, reachTimeout)
		}
		return response.Body.Close()
	}
	proxy, err := http.ProxyFromEnvironment(request)
	if err != nil {
		return err
	}
	next := cmp.Or(proxy, root)
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(next.Hostname(), portOf(next)))
	if err != nil {
		return s.describeError(ctx, err, reachTimeout)
	}
	return connection.Close()
}

func portOf(address *url.URL) string {
	if address.Scheme == "https" {
		return cmp.Or(address.Port(), "443")
	}
	return cmp.Or(address.Port(), "80")
}
