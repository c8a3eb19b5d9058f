// Package s3 opens tables on Amazon S3, and on stores that speak its protocol:
//
//	loc, err := storage.Open(ctx, "s3a://bucket/orders", s3.Opener{})
//
// A URL can have these options, which override the [Opener] and the environment:
//
//	endpoint=http://host:9000  a store other than Amazon's
//	region=eu-west-1           found from the bucket if it is wrong or missing
//	use_path_style=false       the default is true with an endpoint, and false without
//	profile=name               of the AWS configuration files
//	anonymous=true             send no credentials
package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"

	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/storage/internal/object"
	"github.com/hudi-go/hudi/storage/internal/paths"
)

// Opener opens s3 and s3a URLs. What is left unset comes from where the AWS SDK looks
// for it: variables such as AWS_ENDPOINT_URL, the shared files, and the machine's role.
type Opener struct {
	// Endpoint is the URL of a store other than Amazon's.
	Endpoint string
	// Region is the bucket's region.
	Region string
	// Credentials sign the requests.
	Credentials aws.CredentialsProvider
	// Configure, if not nil, has the last word on the client's options.
	Configure func(*s3.Options)
}

// Schemes implements [storage.Opener].
func (Opener) Schemes() []string { return []string{"s3", "s3a"} }

// Open implements [storage.Opener]. The location's driver is a [storage.Swapper].
func (o Opener) Open(ctx context.Context, u *url.URL) (storage.Location, error) {
	root, query, err := paths.Parse(u, "endpoint", "region", "use_path_style", "profile", "anonymous")
	if err != nil {
		return storage.Location{}, err
	}
	bucket, err := paths.Bucket(u)
	if err != nil {
		return storage.Location{}, err
	}
	client, err := o.connect(ctx, query)
	if err != nil {
		return storage.Location{}, err
	}
	return storage.Location{Driver: storage.OnCloud(&store{client: client, bucket: bucket}, root), URI: paths.URI(u.Scheme, bucket, root)}, nil
}

func (o Opener) connect(ctx context.Context, query url.Values) (*s3.Client, error) {
	pathStyle, pathStyleErr := paths.Flag(query, "use_path_style", true)
	anonymous, anonymousErr := paths.Flag(query, "anonymous", false)
	if err := errors.Join(pathStyleErr, anonymousErr); err != nil {
		return nil, err
	}
	if anonymous {
		o.Credentials = aws.AnonymousCredentials{}
	}
	shared, err := config.LoadDefaultConfig(ctx, config.WithCredentialsProvider(o.Credentials), config.WithLogger(logging.Nop{}),
		config.WithSharedConfigProfile(query.Get("profile")), config.WithRegion(cmp.Or(query.Get("region"), o.Region)), config.WithDefaultRegion("us-east-1"))
	if err != nil {
		return nil, fmt.Errorf("loading the AWS configuration: %w", err)
	}
	client := s3.NewFromConfig(shared, func(options *s3.Options) {
		if endpoint := cmp.Or(query.Get("endpoint"), o.Endpoint); endpoint != "" {
			options.BaseEndpoint = &endpoint
		}
		options.UsePathStyle = pathStyle && (query.Has("use_path_style") || options.BaseEndpoint != nil)
		options.Retryer, options.RetryMaxAttempts = aws.NopRetryer{}, 0
		// Many other stores refuse the SDK's own checksums. All take Content-MD5.
		options.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		options.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		// The SDK's client cannot be closed, but its transport has the settings, such as AWS_CA_BUNDLE.
		var transport *http.Transport
		if built, ok := options.HTTPClient.(*awshttp.BuildableClient); ok {
			transport = built.GetTransport()
		}
		options.HTTPClient = object.NewClient(transport)
		if o.Configure != nil {
			o.Configure(options)
		}
	})
	options := client.Options()
	if err := paths.CheckEndpoint(aws.ToString(options.BaseEndpoint)); err != nil {
		return nil, err
	}
	// Later, a search that finds no credentials would pass for a network failure, and be repeated.
	if options.Credentials != nil {
		if _, err := options.Credentials.Retrieve(ctx); err != nil {
			return nil, fmt.Errorf("finding AWS credentials: %w", err)
		}
	}
	return client, nil
}
