package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"
	"gocloud.dev/blob/gcsblob"
	"gocloud.dev/blob/s3blob"
	"gocloud.dev/gcerrors"
	"gocloud.dev/gcp"

	"github.com/linkfleet/linkfleet/internal/fault"
)

type bucket struct {
	blobs *blob.Bucket
	root  string // the URL's path, without outer slashes
	stall time.Duration
}

func openBucket(ctx context.Context, location string) (*Store, error) {
	// A malformed URL is not quoted, since it may hold a key.
	u, err := url.Parse(location)
	if err != nil || u.User != nil || u.Fragment != "" || u.Port() != "" && u.Scheme == s3blob.Scheme {
		return nil, fault.Input("a bucket URL has the form s3://bucket/prefix?endpoint=https://host:port; credentials belong in the environment")
	}
	if u.Scheme == "file" && u.Host == "" {
		return openFolder(u.Path), nil
	}
	if !slices.Contains([]string{s3blob.Scheme, gcsblob.Scheme, azureblob.Scheme}, u.Scheme) {
		return nil, fault.Input("%s:// is not a kind of store; use a local path, s3://, gs:// or azblob://", u.Scheme)
	}
	root := strings.Trim(u.Path, "/")
	name := u.Scheme + "://" + path.Join(u.Host, root)
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil || u.Host == "" {
		return nil, fault.Input("%s: a bucket URL has the form %s://bucket/prefix?name=value&name=value", name, u.Scheme)
	}
	if u.Scheme == s3blob.Scheme {
		suitCompatibleStore(query)
	}
	u.Path, u.RawPath, u.RawQuery = "", "", query.Encode()
	blobs, err := dial(ctx, u)
	if err != nil {
		return nil, fault.Input("open %s: %w", name, redact(err))
	}
	return &Store{name: name, backend: &bucket{blobs: blobs, root: root, stall: stallTimeout}}, nil
}

// dial keeps the GCS driver from looking for credentials that are not there: it
// would warn on standard output, where results go, and carry on.
func dial(ctx context.Context, u *url.URL) (*blob.Bucket, error) {
	if u.Scheme == gcsblob.Scheme {
		if anonymous, _ := strconv.ParseBool(u.Query().Get("anonymous")); anonymous || os.Getenv("STORAGE_EMULATOR_HOST") != "" {
			opener := gcsblob.URLOpener{Client: gcp.NewAnonymousHTTPClient(gcp.DefaultTransport())}
			return opener.OpenBucketURL(ctx, u)
		}
		if _, err := gcp.DefaultCredentials(ctx); err != nil {
			return nil, fmt.Errorf("%w; for a public bucket, add ?anonymous=true", err)
		}
	}
	return blob.DefaultURLMux().OpenBucketURL(ctx, u)
}

// suitCompatibleStore sets the defaults that stores other than Amazon's need:
// they seldom have a host name per bucket, regions, or the newer checksums.
func suitCompatibleStore(query url.Values) {
	if cmp.Or(query.Get("endpoint"), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL")) == "" {
		return
	}
	defaults := map[string]string{
		"use_path_style":               "true",
		"request_checksum_calculation": "when_required",
		"response_checksum_validation": "when_required",
	}
	if cmp.Or(query.Get("profile"), os.Getenv("AWS_PROFILE"), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")) == "" {
		defaults["region"] = "us-east-1"
	}
	for name, value := range defaults {
		if !query.Has(name) {
			query.Set(name, value)
		}
	}
}

func (b *bucket) close() error { return b.blobs.Close() }

func (b *bucket) read(ctx context.Context, key string) (io.ReadCloser, error) {
	key = path.Join(b.root, key)
	if key == "" {
		return nil, fs.ErrNotExist
	}
	d := &download{ctx: ctx, bucket: b, key: key}
	if err := d.open(); err != nil {
		return nil, err
	}
	return d, nil
}

func (b *bucket) write(ctx context.Context, key string, fill func(io.Writer) error) error {
	calls := watch(ctx, uploadTimeout)
	defer calls.cancel(nil)
	w, err := b.blobs.NewWriter(calls, path.Join(b.root, key), &blob.WriterOptions{ContentType: "application/octet-stream"})
	if err != nil {
		return redact(err)
	}
	if err := fill(upload{w, calls}); err != nil {
		calls.cancel(nil) // or Close would publish what was written so far
		_ = w.Close()
		return err
	}
	return calls.do(w.Close)
}

func (b *bucket) list(ctx context.Context, prefix string) ([]string, error) {
	calls := watch(ctx, b.stall)
	defer calls.cancel(nil)
	root := strings.TrimPrefix(b.root+"/", "/")
	var keys []string
	for objects := b.blobs.List(&blob.ListOptions{Prefix: root + prefix}); ; {
		var object *blob.ListObject
		err := calls.do(func() (err error) {
			object, err = objects.Next(calls)
			return err
		})
		if errors.Is(err, io.EOF) {
			return keys, nil
		}
		if err != nil {
			return nil, err
		}
		if !strings.HasSuffix(object.Key, "/") { // consoles mark folders with empty objects
			keys = append(keys, strings.TrimPrefix(object.Key, root))
		}
	}
}

func (b *bucket) delete(ctx context.Context, key string) error {
	calls := watch(ctx, b.stall)
	defer calls.cancel(nil)
	if err := calls.do(func() error { return b.blobs.Delete(calls, path.Join(b.root, key)) }); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// The SDKs quote the URLs that they call, and those can carry a password or a
// signature.
var urlWithSecrets = regexp.MustCompile(`(://)(?:[^/\s"]*@)?([^?\s"]*)(?:\?[^\s"]*)?`)

// bucketError is a driver's error that is safe to print, and that answers
// errors.Is as a file system's would.
type bucketError struct{ cause error }

func redact(err error) error {
	if err == nil || err == io.EOF { //nolint:errorlint // readers compare with io.EOF itself
		return err
	}
	return bucketError{err}
}

func (e bucketError) Error() string { return urlWithSecrets.ReplaceAllString(e.cause.Error(), "$1$2") }

func (e bucketError) Is(target error) bool {
	code := gcerrors.Code(e.cause)
	return target == fs.ErrNotExist && code == gcerrors.NotFound ||
		target == fs.ErrPermission && code == gcerrors.PermissionDenied ||
		target != io.EOF && errors.Is(e.cause, target) // A connection's end is not the file's.
}

type upload struct {
	w     io.Writer
	calls watchdog
}

func (u upload) Write(p []byte) (n int, err error) {
	err = u.calls.do(func() (err error) {
		n, err = u.w.Write(p)
		return err
	})
	return n, err
}
