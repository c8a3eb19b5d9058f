package azure

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/storage/internal/object"
	"github.com/hudi-go/hudi/storage/internal/paths"
)

// fromEnvironment reads the variables of Azure's command line. The SDK's parser of
// connection strings would not say whose account one is for.
func fromEnvironment() Opener {
	connection := os.Getenv("AZURE_STORAGE_CONNECTION_STRING")
	if connection == "" {
		return Opener{Account: os.Getenv("AZURE_STORAGE_ACCOUNT"), Key: os.Getenv("AZURE_STORAGE_KEY"), SAS: os.Getenv("AZURE_STORAGE_SAS_TOKEN")}
	}
	fields := map[string]string{}
	for field := range strings.SplitSeq(connection, ";") {
		name, value, _ := strings.Cut(strings.TrimSpace(field), "=")
		fields[name] = value
	}
	env := Opener{Account: fields["AccountName"], Endpoint: fields["BlobEndpoint"], Key: fields["AccountKey"], SAS: fields["SharedAccessSignature"]}
	if suffix := fields["EndpointSuffix"]; env.Endpoint == "" && env.Account != "" && suffix != "" {
		env.Endpoint = "https://" + env.Account + ".blob." + suffix
	}
	// One with a signature names its account only in the endpoint: as the path on an emulator, or else first in the host.
	if endpoint, err := url.Parse(env.Endpoint); err == nil {
		label, _, _ := strings.Cut(endpoint.Hostname(), ".")
		env.Account = cmp.Or(env.Account, strings.Trim(endpoint.Path, "/"), label)
	}
	return env
}

func (o Opener) connect(ctx context.Context, name string, anonymous bool) (s *store, err error) {
	if err := paths.CheckEndpoint(o.Endpoint); err != nil {
		return nil, err
	}
	s = &store{http: object.NewClient(nil), url: strings.TrimSuffix(o.Endpoint, "/") + "/" + url.PathEscape(name)}
	options := &container.ClientOptions{ClientOptions: azcore.ClientOptions{Transport: s.http, Retry: policy.RetryOptions{MaxRetries: -1}}}
	switch {
	case anonymous:
		s.container, err = container.NewClientWithNoCredential(s.url, options)
	case o.Key != "":
		key, malformed := container.NewSharedKeyCredential(o.Account, o.Key)
		if malformed != nil {
			return nil, errs.New(errs.Invalid, "the Azure account's key is not in base64")
		}
		s.container, err = container.NewClientWithSharedKeyCredential(s.url, key, options)
	case o.SAS != "":
		signature, malformed := url.ParseQuery(strings.TrimPrefix(o.SAS, "?"))
		if malformed != nil || !signature.Has("sig") {
			return nil, errs.New(errs.Invalid, "the Azure shared access signature is malformed")
		}
		s.container, err = container.NewClientWithNoCredential(s.url+"?"+signature.Encode(), options)
	default:
		if o.Credential, err = checkedIdentity(ctx, o.Credential); err != nil {
			return nil, fmt.Errorf("finding Azure credentials: %w", err)
		}
		s.container, err = container.NewClient(s.url, o.Credential, options)
	}
	return s, err
}

// checkedIdentity fetches a token. Later, a search that finds none would pass for a network failure, and be repeated.
func checkedIdentity(ctx context.Context, identity azcore.TokenCredential) (_ azcore.TokenCredential, err error) {
	if identity == nil {
		if identity, err = azidentity.NewDefaultAzureCredential(nil); err != nil {
			return nil, err
		}
	}
	_, err = identity.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{"https://storage.azure.com/.default"}})
	return identity, err
}
