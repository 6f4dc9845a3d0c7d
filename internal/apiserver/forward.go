package apiserver

import (
	"net/http"
	"net/url"
)

// Forward sends another server's request to a path of the API server, such as a Service's proxy. It returns the reply
// whatever its status. It follows no redirect, since the credentials would go along.
func (c *Client) Forward(original *http.Request, escapedPath string) (*http.Response, error) {
	address, err := url.Parse(c.baseURL + escapedPath)
	if err != nil {
		return nil, err
	}
	address.RawQuery = original.URL.RawQuery
	forwarded := original.Clone(original.Context())
	forwarded.URL = address
	forwarded.Host = ""
	client := *c.http
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := client.Do(forwarded)
	if err != nil {
		return nil, c.transportError(request{verb: "proxy", path: escapedPath}, err)
	}
	c.logger.DebugContext(original.Context(), "request", "method", forwarded.Method, "path", escapedPath, "status", response.StatusCode)
	return response, nil
}
