package redact_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/redact"
)

func knowing(secrets ...string) *redact.Redactor {
	r := redact.New()
	r.Add(secrets...)
	return r
}

// In each line, the credential stands between « and ».
func TestCredentialsAreMaskedByShape(t *testing.T) {
	for _, line := range []string{
		`dial postgres://app:«s3cr3t»@db/shop: refused`,
		`dial postgres://app:«p@ss»@db:5432/shop`,
		`dial amqp://app:«ab/cd+ef»@queue/vhost`,
		`dial redis://:«swordfish»@cache:6379`,
		`clone https://«0123456789abcdef0123»@git.example.com/shop.git`,
		`open app:«s3cr3t»@tcp(db:3306)/shop`,
		`Get "http://10.0.0.7:80/healthz?token=«abc123»&deep=1": EOF`,
		`GET /blob?sv=1&sig=«a%2Fb»&se=2`,
		`Authorization: Bearer «abc.def-123»`,
		`sent "bearer «opaquetoken»" twice`,
		`Authorization: Basic «YW5uOnMzY3IzdA==»`,
		`map[Authorization:[Basic «YW5uOnMzY3IzdA==»]]`,
		`got «eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln» from the issuer`,
		`DB_PASSWORD=«swordfish» DB_USER=app`,
		`PGPASSWORD=«a&b;c» psql`,
		`password: «swordfish»`,
		`login with password: «swordfish»`,
		`  client_secret: «abc-123» # rotated`,
		`token = «abc123»`,
		`{"user":"app","password":"«two \"words\"»","port":5432}`,
		`msg="{\"apiKey\":\"«abc»\"}"`,
		`{:password=>'«s3cr3t»'}`,
		`{User:app Token:«abc123»}`,
		`Server=db;Pwd=«s3cr3t»;Database=shop`,
		`X-Api-Key: «abc123»`,
		`AWS_SECRET_ACCESS_KEY=«/Jalr/K7MDENG+bPx»`,
		`SECRET_KEY_BASE=«abc123»`,
		`run --db-password «s3cr3t» --verbose`,
		`run --token=«abc123» --verbose`,
		`STRIPE_KEY=«Zx9plantedPw» REGION=eu`,
		`DB_PASSWORD_PROD=«swordfish»`,
		`JWT_KEY: «Zx9plantedPw»`,
		`{"stripeKey":"«Zx9plantedPw»"}`,
		`db_password_prod=«Zx9plantedPw»`,
		`REGISTRY_PSW=«swordfish»`,
		`JSESSIONID=«1A530637289A03B07199A44E8D531427»`,
		`<user>app</user><password>«two words»</password>`,
		`<wsse:Password Type="text"><![CDATA[«a<b»]]></wsse:Password>`,
		`<property name="db.password" value="«swordfish»"/>`,
		`.dockerconfigjson: «eyJhIjoxfQ==»`,
		`pull secret «eyJhdXRocyI6e319» is bad`,
		`Cookie: «a=b; session=abc; theme=dark» from 10.0.0.7`,
		`Set-Cookie: «id=abc»; Path=/; HttpOnly`,
		`[password] => «swordfish»`,
		"password\t= «swordfish»",
		"Authorization: Bearer\t«abc.def-123»",
		`ALTER USER app WITH PASSWORD '«two words»';`,
		`GET /login?next=%2Fapi%3Ftoken%3D«abc123»%26page%3D2`,
		`+ curl -s -u ann:«swordfish» https://example.com`,
		`+ mysql -h db -uapp -p«swordfish» shop`,
		`jdbc:oracle:thin:app/«swordfish»@db:1521`,
		`args ['--password', '«s3cr3t»']`,
		`using «whsec_` + strings.Repeat("a1", 12) + `»`,
		`post https://discord.com/api/webhooks/«1/a-b»: 404`,
		`{"env":[{"name":"API_TOKEN","value":"«Qq7 x»"},{"name":"MODE","value":"fast"}]}`,
		`"{\"name\":\"API_TOKEN\",\"value\":\"«Qq7»\"}"`,
		`"{\\\"name\\\":\\\"API_TOKEN\\\",\\\"value\\\":\\\"«Qq7»\\\"}"`,
		`env:[map[name:API_TOKEN value:«Qq7 x»] map[name:MODE value:fast]]`,
		`EnvVar{Name:API_TOKEN,Value:«Qq7»,ValueFrom:nil,}`,
		`core.EnvVar{Name:"API_TOKEN", Value:"«Qq7»", ValueFrom:(*core.EnvVarSource)(nil)}`,
		"- name: API_TOKEN\n  value: «Qq7] x»\n- name: MODE\n  value: fast",
		`"- name: API_TOKEN\n  value: «Qq7»\n- name: MODE"`,
		"\"name\": \"API_TOKEN\",\n  \"value\": \"«Qq7»\"\n",
		`using «ghp_` + strings.Repeat("a1", 18) + `» now`,
		`id «AKIA` + strings.Repeat("A1", 8) + `»`,
		`post https://hooks.slack.com/services/«T0/B0/abcdef»: 404`,
		`data: «LS0tLS1CRUdJTiBSU0EgUFJJVkFURQ==»`,
		"-----BEGIN RSA PRIVATE KEY-----«\nMIIEow\nabc=\n»-----END RSA PRIVATE KEY-----\nnext line",
		"«MIIEowIBAAKCAQEAMIIEowIBAAKCAQEA\nabc=»\n-----END PRIVATE KEY-----\nnext line",
		"first line\n-----BEGIN PRIVATE KEY-----\n«MIIEowIBAAKCAQEAMIIEowIBAAKCAQEA»\nthe next line",
	} {
		before, rest, _ := strings.Cut(line, "«")
		credential, after, _ := strings.Cut(rest, "»")
		want := before + redact.Placeholder + after
		var none *redact.Redactor
		assert.Equal(t, want, none.Text(before+credential+after))
		assert.Equal(t, want, none.Text(want), "masking twice")
	}
}

func TestOrdinaryTextIsUntouched(t *testing.T) {
	r := redact.New()
	r.AddEnviron([]string{
		"PWD=/work", "OLDPWD=/home/ci", "USE_AUTH=true", "POSTGRES_PASSWORD=postgres", "JWT_SECRET=secret",
		"GOOGLE_APPLICATION_CREDENTIALS=/etc/gcp/key.json", "SECRET_NAME=db-creds", "TOKEN_TTL=3600s",
		"MAX_TOKEN=5000", "ROUTING_KEY=orders", "TOKEN_SERVICE_HOST=10.0.0.7", "EMPTY_TOKEN=",
	})
	digest := "sha256:" + strings.Repeat("0f", 32)
	for _, line := range []string{
		`secret "db" not found`,
		`token expired`,
		`Error: couldn't find key password in Secret shop/db-creds`,
		`MountVolume.SetUp failed for volume "token" : secret "db" not found`,
		`references non-existent secret key: password`,
		`failed to authorize: failed to fetch anonymous token: unexpected status: 401 Unauthorized`,
		`failed to fetch oauth token: Post "https://auth.example.com/token": dial tcp 10.0.0.7:443: i/o timeout`,
		`cannot get token: oauth2: cannot fetch token: 400 Bad Request`,
		`getting credentials: exec: executable aws not found`,
		`invalid bearer token, Token has expired`,
		`WWW-Authenticate: Bearer realm="https://auth.example.com/token",service="registry"`,
		`pull access denied: authorization failed: no basic auth credentials`,
		`Access denied for user 'app'@'10.0.0.7' (using password: YES)`,
		`FATAL: password authentication failed for user "postgres"`,
		`open /etc/gcp/key.json: no such file in /work or /home/ci`,
		`Back-off pulling image "registry:5000/shop/auth:v1.2@` + digest + `"`,
		`docker-pullable://registry:5000/web@` + digest,
		`docker://web:v1@` + digest,
		`docker://a-long-repository-name@` + digest,
		`image vault-token:1.4.2 at auth:8080`,
		`deployment/auth-token: CrashLoopBackOff`,
		`container auth: RunContainerError`,
		`back-off 40s restarting failed container=auth pod=auth-7d9f_shop(0b9c6d0e-7a52-4f0b-9d57-3c1f5f0f6c11)`,
		`commit 7a89a9a1c67df3739a335a9056a55e7d64920000 on ssh://git@example.com/shop.git`,
		`http://web:8080/users?email=ann@example.com`,
		`pods "web-1" is forbidden: exceeded quota: compute, requested: cpu=2, used: cpu=5000m, limited: secrets=10`,
		`0/3 nodes are available: 3 node(s) had untolerated taint {node.kubernetes.io/not-ready: }`,
		`key=orders topologyKey: kubernetes.io/hostname secretName: db-creds automountServiceAccountToken: false`,
		`password= user=app`,
		`SORT_KEY=name ORDER_KEY=name PARTITION_KEY=Tenant42x primary key: id`,
		`duplicate key value violates unique constraint "users_pkey": Key (id)=(7) already exists`,
		`STRIPE_KEY: not set`,
		`missing variable STRIPE_KEY: required`,
		`TOKEN_TTL=3600s SECRET_NAME=Db1Credentials PASSWORD_MIN_LENGTH=12`,
		`object_key=Uploads2026 issue_key=SHOP-1234 lock_key=shop/web-7d9f8c6b5-x2x4z`,
		`session=0b9c6d0e-7a52-4f0b-9d57-3c1f5f0f6c11 password_encryption=scram-sha-256`,
		`token-refresher=shop/refresher:1.4.2 secret-agent=` + digest,
		`secret-volume: MountVolume.SetUp failed`,
		`<Code>InvalidToken</Code><Key>logo.png</Key><password></password>`,
		`{"name":"SORT_KEY","value":"Name1"},{"name":"API_TOKEN","valueFrom":{"secretKeyRef":{"key":"token","name":"api"}}}`,
		"- name: API_TOKEN\n- name: MODE\n  value: fast",
		`mysql -h db --port 3306 -p shop`,
		"\x1b[31mERRO\x1b[0m token expired \x1b[36mpassword\x1b[0m=\x1b[0m user=app",
		`pass --token or --password to log in`,
		`--- PASS: TestLogin2 (0.00s)`,
		`expected "-----BEGIN PRIVATE KEY-----" at the start of the file`,
		`disk-pressure on task-runner-0123456789abcdef0123456789 in asia-east1`,
	} {
		assert.Equal(t, line, r.Text(line))
	}
}

func TestStylingHidesNoCredential(t *testing.T) {
	r := knowing("known-secret", "joined\u200dsecret")
	for styled, want := range map[string]string{
		"\x1b[36mpassword\x1b[0m=hunter2 \x1b[36muser\x1b[0m=app":          "password=***** user=app",
		"\x1b[34;1m\"token\"\x1b[0m\x1b[1m:\x1b[0m \x1b[32m\"a b\"\x1b[0m": `"token": "*****"`,
		`{"log":"\u001b[36mpassword\u001b[0m=hunter2"}`:                    `{"log":"password=*****"}`,
		"saw \x1b[01;31m\x1b[Kknown\x1b[m\x1b[K-secret":                    "saw *****",
		"saw known\x1b[\x1b[0m0m-secret":                                   "saw *****",
		"saw known\ufe0f-secret and joined\u200dsecret":                    "saw ***** and *****",
		"pass\u200dword=hunter2":                                           "password=*****",
	} {
		assert.Equal(t, want, r.Text(styled))
	}
}

func TestAStreamMasksAValueOnTheLineAfterItsName(t *testing.T) {
	var out strings.Builder
	writer := redact.New().Writer(&out)
	_, err := io.WriteString(writer, "  - name: API_TOKEN\n-   value: old one\n\x1b[32m+   value: \"new\"\x1b[0m\n  - name: MODE\n    value: fast\n")
	require.NoError(t, err)
	assert.Equal(t, "  - name: API_TOKEN\n-   value: *****\n+   value: \"*****\"\n  - name: MODE\n    value: fast\n", out.String())
}

func TestEveryEncodingOfAKnownSecretIsMasked(t *testing.T) {
	const value = `p@ss w/rd+"<1>"?`
	r := knowing(value + "\n")
	for name, form := range map[string]string{
		"plain":      value,
		"query":      url.QueryEscape(value),
		"path":       url.PathEscape(value),
		"JSON":       `p@ss w/rd+\"\u003c1\u003e\"?`,
		"quoted":     `p@ss w/rd+\"<1>\"?`,
		"base64":     base64.StdEncoding.EncodeToString([]byte(value)),
		"OAuth2":     base64.StdEncoding.EncodeToString([]byte(url.QueryEscape(value))),
		"URL base64": base64.URLEncoding.EncodeToString([]byte(value)),
	} {
		assert.Equal(t, "saw *****.", r.Text("saw "+form+"."), name)
	}
}

func TestASecretInsideBasicAuthenticationIsMasked(t *testing.T) {
	r := knowing("correct-horse-battery")
	for _, user := range []string{"a", "ab", "abc"} {
		masked := r.Text(base64.StdEncoding.EncodeToString([]byte(user + ":correct-horse-battery")))
		before, after, found := strings.Cut(masked, redact.Placeholder)
		require.True(t, found, user)
		assert.LessOrEqual(t, len(before), 6, user)
		assert.LessOrEqual(t, len(after), 3, user)
	}
}

func TestKnownSecrets(t *testing.T) {
	for name, c := range map[string]struct {
		secrets    []string
		text, want string
	}{
		"overlapping":       {[]string{"abcdef", "defghi"}, "x abcdefghi y", "x ***** y"},
		"short":             {[]string{"at"}, "that is at fault", "that is ***** fault"},
		"empty":             {[]string{"", " \n"}, "as it was", "as it was"},
		"one line of a key": {[]string{"first-line-of-key\nsecond-line-of-key"}, "log: second-line-of-key", "log: *****"},
		"the path of a URL": {[]string{"https://hooks.test/T0/B0/abcdefgh"}, "no /T0/B0/abcdefgh", "no *****"},
	} {
		assert.Equal(t, c.want, knowing(c.secrets...).Text(c.text), name)
	}
}

func TestVariablesThatHoldACredential(t *testing.T) {
	const secret = "pl4nted-value"
	for name, value := range map[string]string{
		"DB_PASSWORD":         secret,
		"PGPASSWORD":          secret,
		"MYSQL_PWD":           secret,
		"DB_PASS":             secret,
		"PASSWORD_PROD":       secret,
		"API_TOKEN_2":         secret,
		"STRIPE_KEY":          secret,
		"SECRET_KEY_BASE":     secret,
		"clientSecret":        secret,
		"x-functions-key":     secret,
		"Authorization":       "Bearer " + secret,
		"Proxy-Authorization": "Basic " + base64.StdEncoding.EncodeToString([]byte("ann:"+secret)),
		"DATABASE_URL":        "postgres://app:" + secret + "@db/shop",
		"REPOSITORY":          "https://" + secret + "@example.com/shop.git",
		"ENDPOINT":            "https://example.com/?app=web&access_token=" + secret,
	} {
		r := redact.New()
		r.AddVariable(name, value)
		assert.Equal(t, "app web sent *****", r.Text("app web sent "+secret), name)
	}
}

func TestAPasswordThatIsAPlainWordLeavesNamesAlone(t *testing.T) {
	r := redact.New()
	r.AddVariable("DB_PASSWORD", "shop")
	assert.Equal(t, "workshop tried *****", r.Text("workshop tried shop"))
	assert.Equal(t, "shop", r.Name("shop"))
}

func TestAnErrorKeepsItsCause(t *testing.T) {
	err := knowing("hunter2").Error(fmt.Errorf("hunter2: %w", io.EOF))
	require.EqualError(t, err, "*****: EOF")
	assert.ErrorIs(t, err, io.EOF)
}

func TestConcurrentUse(t *testing.T) {
	r := redact.New()
	var group sync.WaitGroup
	for i := range 20 {
		group.Go(func() {
			secret := fmt.Sprintf("value-%02d", i)
			r.AddVariable("TOKEN", secret)
			assert.Equal(t, redact.Placeholder, r.Text(secret))
		})
	}
	group.Wait()
}

func FuzzText(f *testing.F) {
	f.Add("hunter2", "before ", " after")
	f.Add("aaaa", "aa", "aaa")
	f.Add("a:b@c", "http://", "/")
	f.Add("abcd", `token:"\`, `password=[`)
	f.Fuzz(func(t *testing.T, value, before, after string) {
		masked := knowing(value).Text(before + value + after)
		if len(strings.TrimSpace(value)) >= 4 && !strings.Contains(value, "*") {
			assert.NotContains(t, masked, value)
		}
	})
}

func BenchmarkText(b *testing.B) {
	const line = `2026-01-02T10:00:00Z level=error msg="dial tcp 10.0.0.7:5432: connection refused" value-of=shop attempt=3`
	for _, count := range []int{0, 10, 10000} {
		r := redact.New()
		for i := range count {
			r.Add(fmt.Sprintf("value-%d-of-many", i))
		}
		b.Run(fmt.Sprintf("%d secrets", count), func(b *testing.B) {
			b.SetBytes(int64(len(line)))
			for b.Loop() {
				r.Text(line)
			}
		})
	}
}
