package object

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/storage/internal/retry"
)

// StatusError returns the error for an HTTP status. The reason is the store's own word for it.
func StatusError(status int, reason string) error {
	err := errors.New(strings.TrimSpace(fmt.Sprintf("status %d %s", status, reason)))
	switch status {
	case http.StatusNotFound:
		return fmt.Errorf("%w (%w)", ErrAbsent, err)
	case http.StatusPreconditionFailed:
		return ErrCondition
	case http.StatusRequestedRangeNotSatisfiable:
		return ErrRange
	case http.StatusNotImplemented:
		return errs.New(errs.Unsupported, "%w", err)
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return retry.Transient(err)
	}
	return err
}

// ErrNoBucket is for the replies that say that it is the bucket that is missing.
var ErrNoBucket = errors.New("the bucket does not exist")

// NetworkError returns the error for a request that had no reply. It leaves out the URL, which may hold a signature.
func NetworkError(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	dns, isDNS := errors.AsType[*net.DNSError](err)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || isDNS && dns.IsNotFound {
		return err
	}
	return retry.Transient(err)
}

// Range returns the Range header for a Get, which is empty for a whole object.
func Range(offset, length int64) string {
	if length < 0 {
		return ""
	}
	return fmt.Sprintf("bytes=%d-%d", offset, offset+length-1)
}

// NewClient returns an HTTP client that follows no redirects and leaves bodies as
// they are. It takes over the transport, which may be nil.
func NewClient(transport *http.Transport) *http.Client {
	if transport == nil {
		transport = &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute}
	}
	transport.MaxIdleConnsPerHost, transport.DisableCompression = 64, true
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// S3Error is [StatusError] for S3, which both package s3 and a caller's s3blob bucket reach.
func S3Error(status int, code string) error {
	err := StatusError(status, code)
	switch code {
	case "NoSuchBucket":
		return ErrNoBucket
	case "ConditionalRequestConflict", "OperationAborted", "RequestTimeout", "BadDigest", "InternalError", "SlowDown":
		return retry.Transient(err) // the first is a race between two writes that neither may have won
	}
	return err
}
