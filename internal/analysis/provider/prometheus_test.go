package provider

import (
	"math"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	oneSample = `{"status":"success","data":{"resultType":"vector","result":[{"metric":{},"value":[1,"1"]}]}}`
	queryUp   = "provider: {prometheus: {address: ADDRESS, query: up}}"
)

func TestPrometheusReplies(t *testing.T) {
	success := func(kind, samples string) string {
		return `{"status":"success","data":{"resultType":"` + kind + `","result":` + samples + `}}`
	}
	checkExchanges(t, queryUp, map[string]exchange{
		"vector":   {200, success("vector", `[{"value":[1,"0.5"]},{"value":[1,"+Inf"]}]`), Sample{Value: []float64{0.5, math.Inf(1)}, Text: "[0.5,+Inf]"}, ""},
		"matrix":   {200, success("matrix", `[{"values":[[1,"1"],[2,"2"]]},{"values":[[1,"3"]]}]`), Sample{Value: []float64{1, 2, 3}, Text: "[1,2,3]"}, ""},
		"scalar":   {200, success("scalar", `[1,"1e-3"]`), Sample{Value: 0.001, Text: "0.001"}, ""},
		"empty":    {200, success("vector", `[]`), Sample{Value: []float64{}, Text: "[]"}, ""},
		"warnings": {200, `{"warnings":["partial"],` + oneSample[1:], Sample{Value: []float64{1}, Text: "[1]", Message: "Prometheus warns: partial"}, ""},

		"string":       {status: 200, body: success("string", `[1,"a"]`), err: `type "string"`},
		"histogram":    {status: 200, body: success("vector", `[{"histogram":[1,{}]}]`), err: "histogram_quantile"},
		"bad sample":   {status: 200, body: success("vector", `[{"value":[1]}]`), err: "is not a sample"},
		"bad query":    {status: 400, body: `{"status":"error","errorType":"bad_data","error":"parse error"}`, err: "failed in Prometheus: parse error"},
		"proxy error":  {status: 502, body: "no upstream", err: "answered 502 Bad Gateway: no upstream"},
		"another site": {status: 200, body: "<html>", err: "did not answer as Prometheus does"},
	})
}

func TestPrometheusRequest(t *testing.T) {
	server := serve(t, answering(http.StatusOK, oneSample))
	_, err := measureOnce(t, `
provider:
  prometheus:
    address: ADDRESS/prefix/
    query: a + b
    headers: [{key: X-Scope-OrgID, value: "shop\n"}, {key: Host, value: metrics.test}]
    rangeQuery: {start: 'date("2026-01-01")', end: 'date("2026-01-01") + duration("90s")', step: 500ms}
`, strings.Replace(server.URL, "//", "//ann:p%40ss@", 1))
	require.NoError(t, err)
	request := server.last()
	assert.Equal(t, "POST metrics.test/prefix/api/v1/query_range", request.Method+" "+request.Host+request.RequestURI)
	assert.Equal(t, "end=1767225690&query=a+%2B+b&start=1767225600&step=0.5", request.body)
	assert.Equal(t, "shop", request.Header.Get("X-Scope-OrgID"))
	user, password, _ := request.BasicAuth()
	assert.Equal(t, "ann:p@ss", user+":"+password)
}

func TestPrometheusBehindAProxyThatRefusesPOST(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		answering(http.StatusOK, oneSample)(w, r)
	})
	t.Setenv(prometheusAddressVariable, server.URL)
	sample, err := measureOnce(t, "provider: {prometheus: {query: up}}", "")
	require.NoError(t, err)
	assert.Equal(t, "[1]", sample.Text)
	assert.Equal(t, "/api/v1/query?query=up", server.last().RequestURI)
}

func TestOAuth2TokenIsFetchedOnceAndMasked(t *testing.T) {
	issuer := serve(t, answering(http.StatusOK, `{"access_token":"issued-token","token_type":"Bearer","expires_in":3600}`))
	server := serve(t, answering(http.StatusOK, oneSample))
	authentication := "authentication: {oauth2: {tokenUrl: " + issuer.URL + ", clientId: gate, clientSecret: hush, scopes: [read]}}"
	for i, settings := range []string{"prometheus: {address: ADDRESS, query: up", "web: {url: ADDRESS"} {
		env := offline()
		source, err := build(t, env, "provider: {"+settings+", "+authentication+"}}", server.URL)
		require.NoError(t, err)
		for range 2 {
			_, err = source.Measure(t.Context())
			require.NoError(t, err)
		}
		assert.Len(t, issuer.all(), i+1)
		assert.Equal(t, "grant_type=client_credentials&scope=read", issuer.last().body)
		assert.Equal(t, "Bearer issued-token", server.last().Header.Get("Authorization"))
		assert.Equal(t, "*****", env.Redactor.Text("issued-token"))
	}
}

func TestOAuth2Refusal(t *testing.T) {
	issuer := serve(t, answering(http.StatusUnauthorized, `{"error":"invalid_client"}`))
	_, err := measureOnce(t, "provider: {web: {url: ADDRESS, authentication: {oauth2: {tokenUrl: ADDRESS, clientId: a, clientSecret: b}}}}", issuer.URL)
	assert.ErrorContains(t, err, `gave no OAuth2 token: oauth2: "invalid_client"`)
}

// isolateAWS leaves the SDK nowhere to look but the two variables and the given server.
func isolateAWS(t *testing.T, keyID, endpoint string) {
	absent := filepath.Join(t.TempDir(), "absent")
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": keyID, "AWS_SECRET_ACCESS_KEY": keyID, "AWS_ENDPOINT_URL": endpoint, "AWS_ENDPOINT_URL_STS": endpoint,
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": absent, "AWS_SHARED_CREDENTIALS_FILE": absent,
		"AWS_SESSION_TOKEN": "", "AWS_PROFILE": "", "AWS_WEB_IDENTITY_TOKEN_FILE": "",
		"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI": "", "AWS_CONTAINER_CREDENTIALS_FULL_URI": "",
	} {
		t.Setenv(name, value)
	}
}

func TestSigV4(t *testing.T) {
	tokens := serve(t, answering(http.StatusOK, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>ROLEKEY</AccessKeyId>
		<SecretAccessKey>role-secret</SecretAccessKey><SessionToken>role-session</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration>
		</Credentials></AssumeRoleResult></AssumeRoleResponse>`))
	server := serve(t, answering(http.StatusOK, oneSample))
	metric := func(settings string) string {
		return "provider: {prometheus: {address: ADDRESS, query: up, authentication: {sigv4: {region: eu-west-1" + settings + "}}}}"
	}

	t.Run("with keys", func(t *testing.T) {
		isolateAWS(t, "OWNKEY", tokens.URL)
		_, err := measureOnce(t, metric(""), server.URL)
		require.NoError(t, err)
		assert.Regexp(t, `^AWS4-HMAC-SHA256 Credential=OWNKEY/\d{8}/eu-west-1/aps/aws4_request, .*Signature=[0-9a-f]{64}$`, server.last().Header.Get("Authorization"))
	})
	t.Run("with a role", func(t *testing.T) {
		const role = "arn:aws:iam::123456789012:role/reader"
		isolateAWS(t, "OWNKEY", tokens.URL)
		env := offline()
		source, err := build(t, env, metric(", roleArn: '"+role+"'"), server.URL)
		require.NoError(t, err)
		_, err = source.Measure(t.Context())
		require.NoError(t, err)
		assert.Contains(t, tokens.last().body, url.QueryEscape(role))
		assert.Contains(t, server.last().Header.Get("Authorization"), "Credential=ROLEKEY/")
		assert.Equal(t, "*****", env.Redactor.Text(server.last().Header.Get("X-Amz-Security-Token")))
	})
	t.Run("with nothing to sign with", func(t *testing.T) {
		isolateAWS(t, "", tokens.URL)
		_, err := build(t, offline(), metric(""), server.URL)
		assert.ErrorContains(t, err, "no AWS credentials")
		assert.ErrorContains(t, err, "--analysis-mode=cluster")
	})
}
