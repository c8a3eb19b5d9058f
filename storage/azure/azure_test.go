package azure

import (
	"errors"
	"net/url"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/testkit"
)

// setEnvironment sets the AZURE_STORAGE_ variables that are listed as NAME=value, and clears the others.
func setEnvironment(t *testing.T, variables string) {
	for _, variable := range strings.Fields("CONNECTION_STRING= ACCOUNT= KEY= SAS_TOKEN= " + variables) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv("AZURE_STORAGE_"+name, value)
	}
}

func TestResolvingAURL(t *testing.T) {
	const abfss, public = "abfss://c@ours.dfs.core.windows.net/t", "https://ours.blob.core.windows.net"
	for _, test := range []struct {
		url, env    string
		given, want Opener
	}{
		{url: abfss, want: Opener{Endpoint: public}},
		{url: "abfs://c@ours.dfs.core.chinacloudapi.cn/t", want: Opener{Endpoint: "https://ours.blob.core.chinacloudapi.cn"}},
		{url: "wasb://c@ours.blob.core.windows.net/t", env: "KEY=k", want: Opener{Endpoint: public, Key: "k"}},
		{url: "azblob://c/t", env: "ACCOUNT=ours SAS_TOKEN=sig=s", want: Opener{Endpoint: public, SAS: "sig=s"}},
		{url: "azblob://c/t?storage_account=ours", env: "ACCOUNT=theirs KEY=k", want: Opener{Endpoint: public}},
		{url: abfss, env: "KEY=k", given: Opener{SAS: "sig=s"}, want: Opener{Endpoint: public, SAS: "sig=s"}},
		{url: abfss + "?endpoint=http://localhost:2", given: Opener{Endpoint: "http://localhost:1"}, want: Opener{Endpoint: "http://localhost:2"}},
		{
			url: "azblob://c/t", env: "CONNECTION_STRING=AccountName=ours;AccountKey=k==;EndpointSuffix=core.usgovcloudapi.net;",
			want: Opener{Endpoint: "https://ours.blob.core.usgovcloudapi.net", Key: "k=="},
		},
		{url: abfss, env: "CONNECTION_STRING=BlobEndpoint=" + public + "/;SharedAccessSignature=sig=s", want: Opener{Endpoint: public + "/", SAS: "sig=s"}},
		{url: abfss, env: "CONNECTION_STRING=BlobEndpoint=https://theirs.blob.core.windows.net;SharedAccessSignature=sig=s", want: Opener{Endpoint: public}},
	} {
		setEnvironment(t, test.env)
		got := test.given
		at, err := got.resolve(testkit.Must(url.Parse(test.url)))
		if test.want.Account = "ours"; err != nil || got != test.want || at.container != "c" || at.scheme == "azblob" {
			t.Errorf("%s with %s: got %+v at %+v, %v", test.url, test.env, got, at, err)
		}
	}
}

func TestAURLNeedsAContainerAndAnAccount(t *testing.T) {
	setEnvironment(t, "")
	for _, text := range []string{"azblob://c/t", "azblob:///t?storage_account=a", "azblob://c/t?storage_account=a/b", "abfss://a.dfs.core.windows.net/c/t", "wasbs://c@a/t"} {
		if _, err := new(Opener).resolve(testkit.Must(url.Parse(text))); !errors.Is(err, errs.Invalid) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}
