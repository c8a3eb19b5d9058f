package gcs

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/hudi-go/hudi/storage/internal/object"
	"github.com/hudi-go/hudi/storage/internal/retry"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func formatCRC(sum uint32) string {
	return base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint32(nil, sum))
}

// describe returns the resource of a new object. The checksum may be empty.
func describe(name, tag, crc string) []byte {
	text, _ := json.Marshal(struct { // which cannot fail on strings
		Name     string            `json:"name"`
		CRC      string            `json:"crc32c,omitempty"`
		Metadata map[string]string `json:"metadata"`
	}{name, crc, map[string]string{object.TagKey: tag}})
	return text
}

func (s *store) uploadURL(params url.Values) string {
	return s.endpoint + "/upload" + s.objectsPath() + "?" + params.Encode()
}

func (s *store) Put(ctx context.Context, name string, data []byte, write object.Write) error {
	params := url.Values{"uploadType": {"multipart"}}
	if write.IfAbsent {
		params.Set("ifGenerationMatch", "0")
	} else if write.IfVersion != "" {
		params.Set("ifGenerationMatch", write.IfVersion)
	}
	boundary := rand.Text()
	head := fmt.Appendf(nil, "--%[1]s\r\nContent-Type: application/json\r\n\r\n%[2]s\r\n--%[1]s\r\nContent-Type: application/octet-stream\r\n\r\n",
		boundary, describe(name, write.Tag, formatCRC(crc32.Checksum(data, castagnoli))))
	_, err := s.call(ctx, request{
		method: http.MethodPost, url: s.uploadURL(params), header: map[string]string{"Content-Type": "multipart/related; boundary=" + boundary},
		body: slices.Concat(head, data, []byte("\r\n--"+boundary+"--\r\n")),
	}, nil)
	return err
}

func (s *store) Upload(ctx context.Context, name, tag string) (object.Upload, error) {
	reply, err := s.call(ctx, request{
		method: http.MethodPost, url: s.uploadURL(url.Values{"uploadType": {"resumable"}}),
		header: map[string]string{"Content-Type": "application/json"}, body: describe(name, tag, ""),
	}, nil)
	if err != nil {
		return nil, err
	}
	session := reply.Header.Get("Location")
	if session == "" {
		return nil, errors.New("the server started an upload, and gave no way to go on")
	}
	return &upload{client: s.client, session: session}, nil
}

// upload is a resumable upload. A part that is repeated is sent whole, and the server ignores the bytes that it has.
type upload struct {
	*client
	session string // a URL that is as good as credentials
	crc     uint32 // of the parts that have been stored
}

var errPartial = retry.Transient(errors.New("the server stored only some of a part"))

func (u *upload) Part(ctx context.Context, index int, data []byte) error {
	reply, err := u.sendPart(ctx, index, data, "*", "")
	if err != nil {
		return err
	}
	if reply.Header.Get("Range") != object.Range(0, int64(index+1)*object.PartSize) {
		return errPartial
	}
	u.crc = crc32.Update(u.crc, castagnoli, data)
	return nil
}

func (u *upload) Finish(ctx context.Context, index int, data []byte) error {
	size := strconv.FormatInt(int64(index)*object.PartSize+int64(len(data)), 10)
	reply, err := u.sendPart(ctx, index, data, size, "crc32c="+formatCRC(crc32.Update(u.crc, castagnoli, data)))
	if err == nil && reply.StatusCode == http.StatusPermanentRedirect {
		return errPartial
	}
	return err
}

func (u *upload) sendPart(ctx context.Context, index int, data []byte, size, hash string) (*http.Response, error) {
	start := int64(index) * object.PartSize
	return u.call(ctx, request{method: http.MethodPut, url: u.session, body: data, header: map[string]string{
		"Content-Range": fmt.Sprintf("bytes %d-%d/%s", start, start+int64(len(data))-1, size), "X-Goog-Hash": hash,
	}}, nil)
}

// Abort fails even when it works, since the server answers 499.
func (u *upload) Abort(ctx context.Context) error {
	_, err := u.call(ctx, request{method: http.MethodDelete, url: u.session}, nil)
	return err
}
