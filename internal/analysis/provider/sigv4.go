package provider

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/aws/aws-sdk-go-v2/aws"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"

	"github.com/rollout-gate/rollout-gate/internal/redact"
)

// managedPrometheus is the name under which requests to Amazon Managed Service for Prometheus are signed.
const managedPrometheus = "aps"

// useSigV4 makes the service sign its requests, if the settings ask for that. It fails if there is nothing
// to sign with.
func (s *service) useSigV4(ctx context.Context, settings v1alpha1.Sigv4Config, redactor *redact.Redactor) error {
	if settings == (v1alpha1.Sigv4Config{}) {
		return nil
	}
	if s.authorize != nil {
		return errors.New("authentication can have oauth2 or sigv4, but not both")
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	config, err := loadAWS(ctx, settings)
	if err != nil {
		return fmt.Errorf("authentication.sigv4: %w; %s", err, clusterHint)
	}
	s.authorize = func(request *http.Request, body []byte) error {
		keys, err := config.Credentials.Retrieve(request.Context())
		if err != nil {
			return fmt.Errorf("cannot renew the AWS credentials: %w", err)
		}
		redactor.Add(keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken)
		digest := sha256.Sum256(body)
		return signer.NewSigner().SignHTTP(request.Context(), keys, request,
			hex.EncodeToString(digest[:]), managedPrometheus, config.Region, time.Now())
	}
	return nil
}

func loadAWS(ctx context.Context, settings v1alpha1.Sigv4Config) (aws.Config, error) {
	config, err := awsconfig.LoadDefaultConfig(ctx,
		awsconfig.WithRegion(settings.Region),
		awsconfig.WithSharedConfigProfile(settings.Profile),
		awsconfig.WithLogger(logging.Nop{}),
	)
	if err != nil {
		return config, err
	}
	if config.Region == "" {
		return config, errors.New("no region is set, in the template or in AWS_REGION")
	}
	if settings.RoleARN != "" {
		role := stscreds.NewAssumeRoleProvider(sts.NewFromConfig(config), settings.RoleARN)
		config.Credentials = aws.NewCredentialsCache(role)
	}
	if _, err := config.Credentials.Retrieve(ctx); err != nil {
		return config, fmt.Errorf("no AWS credentials: %w", err)
	}
	return config, nil
}
