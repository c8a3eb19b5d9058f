// Package glue is a [catalog.Catalog] on the AWS Glue Data Catalog.
package glue

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/glue"
	"github.com/aws/aws-sdk-go-v2/service/glue/types"
	"github.com/aws/smithy-go/logging"

	"github.com/hudi-go/hudi/catalog"
	"github.com/hudi-go/hudi/internal/errs"
)

// Options say how to reach Glue. What is left unset comes from where the AWS SDK looks
// for it: variables such as AWS_REGION, the shared files, and the machine's role.
type Options struct {
	Region string
	// Endpoint is the URL of a private endpoint or an emulator.
	Endpoint string
	// CatalogID names another account's catalog.
	CatalogID string
	// Credentials sign the requests.
	Credentials aws.CredentialsProvider
	// KeepVersions makes Glue archive the definition at each update, and so at each commit, up to its quota.
	KeepVersions bool
	// Configure, if not nil, has the last word on the client's options.
	Configure func(*glue.Options)
}

// Catalog is a client. It is safe for concurrent use.
type Catalog struct {
	client       *glue.Client
	id           *string
	keepVersions bool
}

var _ catalog.Catalog = (*Catalog)(nil)

// New returns a client. It makes no request until it is used.
func New(ctx context.Context, o Options) (*Catalog, error) {
	const timeout = time.Minute // the SDK has none
	if u, err := url.Parse(o.Endpoint); o.Endpoint != "" && (err != nil || u.Host == "" || u.User != nil || u.Scheme != "http" && u.Scheme != "https") {
		return nil, errs.New(errs.Invalid, "Glue's endpoint must be like https://host") // it may hold a password
	}
	shared, err := config.LoadDefaultConfig(ctx, config.WithRegion(o.Region), config.WithCredentialsProvider(o.Credentials),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(timeout)), config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, fmt.Errorf("loading the AWS configuration: %w", err)
	}
	client := glue.NewFromConfig(shared, func(options *glue.Options) {
		if o.Endpoint != "" {
			options.BaseEndpoint = &o.Endpoint
		}
		if o.Configure != nil {
			o.Configure(options)
		}
	})
	if client.Options().Region == "" {
		return nil, errs.New(errs.Invalid, "Glue needs a region: give one, or set AWS_REGION")
	}
	return &Catalog{client: client, id: optional(o.CatalogID), keepVersions: o.KeepVersions}, nil
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}

// EnsureDatabase implements [catalog.Catalog]. It looks first, since a role may be allowed only that.
func (c *Catalog) EnsureDatabase(ctx context.Context, name string) error {
	_, err := c.client.GetDatabase(ctx, &glue.GetDatabaseInput{CatalogId: c.id, Name: &name})
	if is[*types.EntityNotFoundException](err) {
		_, err = c.client.CreateDatabase(ctx, &glue.CreateDatabaseInput{CatalogId: c.id, DatabaseInput: &types.DatabaseInput{Name: &name}})
	}
	if is[*types.AlreadyExistsException](err) {
		return nil
	}
	return err
}
