package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/hudi-go/hudi/storage/internal/object"
	"github.com/hudi-go/hudi/storage/internal/retry"
)

type store struct {
	client *s3.Client
	bucket string
	region atomic.Pointer[string] // set once a reply has named the bucket's
}

func (s *store) Traits() object.Traits {
	endpoint := aws.ToString(s.client.Options().BaseEndpoint)
	// Amazon's directory buckets, and other stores that keep real folders, do not list in the order of keys.
	sorted := endpoint == "" && !strings.HasSuffix(s.bucket, "--x-s3")
	return object.Traits{Identity: [3]string{"s3", endpoint, s.bucket}, CanSkip: sorted}
}

func (s *store) Close() error {
	if client, ok := s.client.Options().HTTPClient.(interface{ CloseIdleConnections() }); ok {
		client.CloseIdleConnections()
	}
	return nil
}

func (s *store) inRegion(options *s3.Options) {
	if region := s.region.Load(); region != nil {
		options.Region = *region
	}
}

// classify keeps only the code of a reply, whose message can quote the access key.
func (s *store) classify(err error) error {
	if unsent, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
		return object.NetworkError(unsent.Err)
	}
	var replied interface{ HTTPResponse() *smithyhttp.Response }
	if !errors.As(err, &replied) || replied.HTTPResponse().StatusCode == 0 {
		return err
	}
	reply := replied.HTTPResponse()
	if region := reply.Header.Get("X-Amz-Bucket-Region"); region != "" && (reply.StatusCode/100 == 3 || reply.StatusCode == 400) {
		s.region.Store(&region)
		return retry.Transient(fmt.Errorf("status %d from a bucket in the region %s", reply.StatusCode, region))
	}
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return object.S3Error(reply.StatusCode, refusal.ErrorCode())
	}
	if reply.StatusCode/100 == 2 { // and the body broke off
		return retry.Transient(err)
	}
	return object.StatusError(reply.StatusCode, "")
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func digest(data []byte) *string {
	sum := md5.Sum(data)
	return new(base64.StdEncoding.EncodeToString(sum[:]))
}

func (s *store) Get(ctx context.Context, name string, offset, length int64) (io.ReadCloser, object.Info, error) {
	out, err := s.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &s.bucket, Key: &name, Range: optional(object.Range(offset, length))}, s.inRegion)
	if err != nil {
		return nil, object.Info{}, s.classify(err)
	}
	return out.Body, object.Info{Size: aws.ToInt64(out.ContentLength), Version: aws.ToString(out.ETag)}, nil
}

func (s *store) Head(ctx context.Context, name string) (object.Info, error) {
	out, err := s.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &s.bucket, Key: &name}, s.inRegion)
	if err != nil {
		return object.Info{}, s.classify(err)
	}
	return object.Info{
		Name: name, Size: aws.ToInt64(out.ContentLength), Modified: aws.ToTime(out.LastModified),
		Version: aws.ToString(out.ETag), Tag: out.Metadata[object.TagKey],
	}, nil
}

func (s *store) List(ctx context.Context, query object.Query) (page object.Page, err error) {
	in := &s3.ListObjectsV2Input{
		Bucket: &s.bucket, Prefix: &query.Prefix, StartAfter: optional(query.After), ContinuationToken: optional(query.Token),
		MaxKeys: new(int32(query.Limit)), EncodingType: types.EncodingTypeUrl, // XML cannot carry every name
	}
	if query.Shallow {
		in.Delimiter = new("/")
	}
	out, err := s.client.ListObjectsV2(ctx, in, s.inRegion)
	if err != nil {
		return page, s.classify(err)
	}
	for _, listed := range out.Contents {
		name := aws.ToString(listed.Key)
		if out.EncodingType == types.EncodingTypeUrl {
			if name, err = url.QueryUnescape(name); err != nil {
				return page, err
			}
		}
		page.Objects = append(page.Objects, object.Info{Name: name, Size: aws.ToInt64(listed.Size), Modified: aws.ToTime(listed.LastModified)})
	}
	if aws.ToBool(out.IsTruncated) {
		if page.Next = aws.ToString(out.NextContinuationToken); page.Next == "" {
			return page, errors.New("the store cut a listing short, and gave no way to go on")
		}
	}
	return page, nil
}

func (s *store) Put(ctx context.Context, name string, data []byte, write object.Write) error {
	in := &s3.PutObjectInput{
		Bucket: &s.bucket, Key: &name, Body: bytes.NewReader(data), ContentMD5: digest(data),
		IfMatch: optional(write.IfVersion), Metadata: map[string]string{object.TagKey: write.Tag},
	}
	if write.IfAbsent {
		in.IfNoneMatch = new("*")
	}
	_, err := s.client.PutObject(ctx, in, s.inRegion)
	return s.classify(err)
}

func (s *store) Delete(ctx context.Context, name string) error {
	_, err := s.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &s.bucket, Key: &name}, s.inRegion)
	return s.classify(err)
}

func (s *store) Upload(ctx context.Context, name, tag string) (object.Upload, error) {
	in := &s3.CreateMultipartUploadInput{Bucket: &s.bucket, Key: &name, Metadata: map[string]string{object.TagKey: tag}}
	out, err := s.client.CreateMultipartUpload(ctx, in, s.inRegion)
	if err != nil {
		return nil, s.classify(err)
	}
	return &upload{store: s, name: name, id: out.UploadId}, nil
}

type upload struct {
	*store
	name  string
	id    *string
	parts []types.CompletedPart
}

func (u *upload) Part(ctx context.Context, index int, data []byte) error {
	if index < len(u.parts) {
		return nil
	}
	number := new(int32(index + 1))
	in := &s3.UploadPartInput{Bucket: &u.bucket, Key: &u.name, UploadId: u.id, PartNumber: number, Body: bytes.NewReader(data), ContentMD5: digest(data)}
	out, err := u.client.UploadPart(ctx, in, u.inRegion)
	if err == nil {
		u.parts = append(u.parts, types.CompletedPart{PartNumber: number, ETag: out.ETag})
	}
	return u.classify(err)
}

func (u *upload) Finish(ctx context.Context, index int, data []byte) error {
	if err := u.Part(ctx, index, data); err != nil {
		return err
	}
	in := &s3.CompleteMultipartUploadInput{Bucket: &u.bucket, Key: &u.name, UploadId: u.id, MultipartUpload: &types.CompletedMultipartUpload{Parts: u.parts}}
	_, err := u.client.CompleteMultipartUpload(ctx, in, u.inRegion)
	return u.classify(err)
}

func (u *upload) Abort(ctx context.Context) error {
	_, err := u.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &u.bucket, Key: &u.name, UploadId: u.id}, u.inRegion)
	return u.classify(err)
}
