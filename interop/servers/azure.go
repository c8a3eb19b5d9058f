package servers

import (
	"encoding/base64"
	"net/url"
	"os"
	"os/exec"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/hudi-go/hudi/storage/azure"
)

// Azure starts Azurite's Blob service, which has no hierarchical namespace.
func Azure(t testing.TB) Server {
	t.Helper()
	port, key := freePort(t), base64.StdEncoding.EncodeToString([]byte(password))
	address := "127.0.0.1:" + port
	endpoint := "http://" + address + "/" + user

	azurite := exec.Command("node", installed(t, "azurite/node_modules/azurite/dist/src/blob/main.js"),
		"--blobHost", "127.0.0.1", "--blobPort", port, "--inMemoryPersistence", "--silent", "--disableTelemetry",
		"--skipApiVersionCheck") // the SDK is newer
	azurite.Dir, azurite.Env = t.TempDir(), append(os.Environ(), "AZURITE_ACCOUNTS="+user+":"+key)
	credential, err := container.NewSharedKeyCredential(user, key)
	check(t, err)
	client, err := container.NewClientWithSharedKeyCredential(endpoint+"/"+Bucket, credential,
		&container.ClientOptions{ClientOptions: azcore.ClientOptions{Retry: policy.RetryOptions{MaxRetries: -1}}})
	check(t, err)
	start(t, azurite, func() error {
		_, err := client.Create(t.Context(), nil)
		return err
	})
	return Server{
		Env:     []string{"AZURE_STORAGE_CONNECTION_STRING=AccountName=" + user + ";AccountKey=" + key + ";BlobEndpoint=" + endpoint},
		Opener:  azure.Opener{Account: user, Endpoint: endpoint, Key: key},
		Address: address,
		root:    url.URL{Scheme: "abfss", User: url.User(Bucket), Host: user + ".dfs.core.windows.net", RawQuery: "endpoint=" + endpoint},
	}
}
