package servers

import (
	"net/url"
	"os"
	"os/exec"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/hudi-go/hudi/storage/s3"
)

// S3 starts MinIO.
func S3(t testing.TB) Server {
	t.Helper()
	const region = "us-east-1"
	address := "127.0.0.1:" + freePort(t)
	endpoint, keys := "http://"+address, credentials.NewStaticCredentialsProvider(user, password, "")

	minio := exec.Command(installed(t, "minio/bin/minio"), "server", "--quiet", "--address", address, "--certs-dir", t.TempDir(), t.TempDir())
	minio.Env = append(os.Environ(), "MINIO_ROOT_USER="+user, "MINIO_ROOT_PASSWORD="+password, "MINIO_BROWSER=off", "MINIO_UPDATE=off",
		"MINIO_CI_CD=1") // with which it does not set aside gigabytes of buffers
	client := awss3.New(awss3.Options{BaseEndpoint: &endpoint, Region: region, Credentials: keys, UsePathStyle: true, Retryer: aws.NopRetryer{}})
	start(t, minio, func() error {
		_, err := client.CreateBucket(t.Context(), &awss3.CreateBucketInput{Bucket: new(Bucket)})
		return err
	})
	return Server{
		Env: []string{
			"AWS_ENDPOINT_URL=" + endpoint, "AWS_REGION=" + region, "AWS_EC2_METADATA_DISABLED=true",
			"AWS_ACCESS_KEY_ID=" + user, "AWS_SECRET_ACCESS_KEY=" + password, "AWS_SESSION_TOKEN=",
		},
		Opener:  s3.Opener{Endpoint: endpoint, Region: region, Credentials: keys},
		Address: address,
		root:    url.URL{Scheme: "s3a", Host: Bucket, RawQuery: "endpoint=" + endpoint},
	}
}
