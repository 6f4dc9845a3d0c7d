package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/rollout-gate/rollout-gate/internal/redact"
)

// useOAuth2 makes the service get a token by the client credentials grant, if the settings ask for that.
func (s *service) useOAuth2(settings v1alpha1.OAuth2Config, redactor *redact.Redactor) error {
	if settings.TokenURL == "" && settings.ClientID == "" && settings.ClientSecret == "" && len(settings.Scopes) == 0 {
		return nil
	}
	issuer, err := parseAddress("authentication.oauth2.tokenUrl", settings.TokenURL)
	if err != nil {
		return err
	}
	if settings.ClientID == "" || settings.ClientSecret == "" {
		return errors.New("authentication.oauth2 needs a clientId and a clientSecret")
	}
	config := &clientcredentials.Config{
		ClientID:     settings.ClientID,
		ClientSecret: strings.TrimSpace(settings.ClientSecret),
		TokenURL:     issuer.String(),
		Scopes:       settings.Scopes,
	}
	var token *oauth2.Token
	s.authorize = func(request *http.Request, _ []byte) error {
		if !token.Valid() {
			fresh, err := config.Token(context.WithValue(request.Context(), oauth2.HTTPClient, s.client))
			if err != nil {
				return fmt.Errorf("%s gave no OAuth2 token: %w", issuer.Host, err)
			}
			token = fresh
			redactor.Add(token.AccessToken)
		}
		token.SetAuthHeader(request)
		return nil
	}
	return nil
}
