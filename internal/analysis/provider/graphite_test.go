package provider

import (
	"math"
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGraphiteReplies(t *testing.T) {
	checkExchanges(t, "provider: {graphite: {address: ADDRESS, query: target=a}}", map[string]exchange{
		"the first series, without nulls": {
			200, `[{"target":"a","tags":{"name":"a"},"datapoints":[[1.5,100],[null,160],["2",220]]},{"target":"b","datapoints":[[9,100]]}]`,
			Sample{Value: []float64{1.5, 2}, Text: "[1.500000,2.000000]"}, "",
		},
		"infinity":   {200, `[{"datapoints":[[1e9999,100]]}]`, Sample{Value: []float64{math.Inf(1)}, Text: "[+Inf]"}, ""},
		"only nulls": {200, `[{"datapoints":[[null,100]]}]`, Sample{Value: []float64{}, Text: "[]"}, ""},
		"no series":  {200, `[]`, Sample{Text: "[]", Missing: true}, ""},
		"bad target": {status: 400, body: "Invalid parameters", err: "answered 400 Bad Request: Invalid parameters"},
		"a picture":  {status: 200, body: "\x89PNG", err: "did not answer as Graphite does"},
	})
}

func TestGraphiteRequest(t *testing.T) {
	server := serve(t, answering(http.StatusOK, "[]"))
	_, err := measureOnce(t, `
provider:
  graphite:
    address: ADDRESS/graphite
    query: |
      target=sumSeries(
        app.errors;env=prod
      )&from=-5min&format=png
`, server.URL)
	require.NoError(t, err)
	assert.Equal(t, "/graphite/render", server.last().URL.Path)
	assert.Equal(t, url.Values{"target": {"sumSeries(app.errors;env=prod)"}, "from": {"-5min"}, "format": {"json"}}, server.last().URL.Query())
}
