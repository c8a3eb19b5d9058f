// Package azure opens tables on Azure Blob Storage and Data Lake Storage Gen2:
//
//	loc, err := storage.Open(ctx, "abfss://container@account.dfs.core.windows.net/orders", azure.Opener{})
//
// The schemes abfs, abfss, wasb and wasbs all reach the account's Blob service over
// HTTPS. So does azblob://container/path, whose account is named apart from the URL.
//
// A URL can have these options, which override the [Opener] and the environment:
//
//	endpoint=http://host:10000/account  the Blob service, if it is not Azure's
//	storage_account=name                the account of an azblob URL
//	anonymous=true                      send no credentials
package azure

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/storage/internal/paths"
)

// Opener opens abfs, abfss, wasb, wasbs and azblob URLs.
//
// If it has no credentials, they come from AZURE_STORAGE_CONNECTION_STRING, or else from
// AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN, unless the connection string or
// AZURE_STORAGE_ACCOUNT names another account. The last resort is the SDK's DefaultAzureCredential.
type Opener struct {
	// Account is the storage account of azblob URLs.
	Account string
	// Endpoint is the URL of the account's Blob service, if it is not Azure's.
	Endpoint string

	// Key is the account's shared key.
	Key string
	// SAS is a shared access signature, used if there is no key.
	SAS string
	// Credential is a Microsoft Entra identity, used if there is neither.
	Credential azcore.TokenCredential
}

// Schemes implements [storage.Opener].
func (Opener) Schemes() []string { return []string{"abfs", "abfss", "wasb", "wasbs", "azblob"} }

// Open implements [storage.Opener]. The location's driver is a [storage.Swapper].
func (o Opener) Open(ctx context.Context, u *url.URL) (storage.Location, error) {
	if u.Query().Has("sig") {
		return storage.Location{}, errs.New(errs.Invalid, "the table's %s URL holds a shared access signature: put it in AZURE_STORAGE_SAS_TOKEN", u.Scheme)
	}
	root, query, err := paths.Parse(u, "endpoint", "storage_account", "anonymous")
	if err != nil {
		return storage.Location{}, err
	}
	anonymous, err := paths.Flag(query, "anonymous", false)
	if err != nil {
		return storage.Location{}, err
	}
	at, err := o.resolve(u)
	if err != nil {
		return storage.Location{}, err
	}
	store, err := o.connect(ctx, at.container, anonymous)
	if err != nil {
		return storage.Location{}, err
	}
	return storage.Location{Driver: storage.OnCloud(store, root), URI: paths.URI(at.scheme, at.container+"@"+at.host, root)}, nil
}

// resolve completes the opener from a URL and the environment.
func (o *Opener) resolve(u *url.URL) (address, error) {
	env, query := fromEnvironment(), u.Query()
	at, err := parseAddress(u, cmp.Or(query.Get("storage_account"), o.Account, env.Account))
	if err != nil {
		return at, err
	}
	if env.Account != "" && env.Account != at.account {
		env = Opener{} // its endpoint would lead to a table of the same name in another account
	}
	if o.Key == "" && o.SAS == "" && o.Credential == nil {
		o.Key, o.SAS = env.Key, env.SAS
	}
	o.Account, o.Endpoint = at.account, cmp.Or(query.Get("endpoint"), o.Endpoint, env.Endpoint, "https://"+at.account+".blob."+at.domain)
	return at, nil
}

// address is a container as Hadoop names it.
type address struct{ scheme, container, host, account, domain string }

var hostPattern = regexp.MustCompile(`^([a-z0-9-]+)\.(?:dfs|blob)\.([a-z0-9.-]+)$`)

func parseAddress(u *url.URL, azblobAccount string) (at address, err error) {
	at = address{scheme: u.Scheme, container: u.User.Username(), host: u.Host}
	if u.Scheme == "azblob" {
		if at.container, err = paths.Bucket(u); err != nil {
			return at, err
		}
		if azblobAccount == "" {
			return at, errs.New(errs.Invalid, "an azblob URL needs an account: add ?storage_account=NAME, or set AZURE_STORAGE_ACCOUNT")
		}
		at.scheme, at.host = "abfss", azblobAccount+".dfs.core.windows.net" // Hadoop has no azblob
	}
	parts := hostPattern.FindStringSubmatch(strings.ToLower(at.host))
	if parts == nil || at.container == "" {
		return at, errs.New(errs.Invalid, "the table's %s URL must name a container and an account, as abfss://container@account.dfs.core.windows.net/path does", u.Scheme)
	}
	at.account, at.domain = parts[1], parts[2]
	return at, nil
}
