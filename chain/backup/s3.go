package backup

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"
)

// S3 is how to reach a bucket. It is kept, since a daemon lacks the variables of the shell that set the copy up.
type S3 struct {
	Endpoint string `json:"endpoint"`
	Region   string `json:"region,omitempty"`
	Profile  string `json:"profile"`
}

// KeysAreInEnvironment reports whether this process has AWS keys that another might lack.
func KeysAreInEnvironment() bool { return os.Getenv("AWS_ACCESS_KEY_ID") != "" }

func s3FromEnvironment() (S3, error) {
	profile, section := cmp.Or(os.Getenv("AWS_PROFILE"), "default"), "default"
	if profile != section {
		section = "profile " + profile
	}
	home, _ := os.UserHomeDir()
	file := cmp.Or(os.Getenv("AWS_CONFIG_FILE"), filepath.Join(home, ".aws", "config"))
	config, err := ini.LoadSources(ini.LoadOptions{Loose: true, AllowNestedValues: true}, file)
	if err != nil {
		return S3{}, fmt.Errorf("%s cannot be read as AWS's settings", file) // the error would quote a line, which may hold a key
	}
	setting := func(key string) string { return config.Section(section).Key(key).String() }
	return S3{
		Endpoint: cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), setting("endpoint_url"), "https://s3.amazonaws.com"),
		Region:   cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), setting("region")),
		Profile:  profile,
	}, nil
}

// bucket is a destination in an S3-compatible store.
type bucket struct {
	client       *minio.Client
	name, prefix string
}

// A transfer that hangs must end some time, and the longest point must fit on a slow line.
const longestTransfer = 30 * time.Minute

func (s S3) connect(bucketAndPrefix string) (objects, error) {
	endpoint, err := url.Parse(s.Endpoint)
	if err != nil || endpoint.Host == "" || endpoint.User != nil || endpoint.Scheme != "https" && endpoint.Scheme != "http" {
		return nil, fmt.Errorf("the S3 endpoint must be a URL such as https://s3.example.com, with no user in it")
	}
	keys := credentials.NewEnvAWS()
	if !KeysAreInEnvironment() {
		keys = credentials.NewFileAWSCredentials("", s.Profile)
	}
	found, err := keys.GetWithContext(nil)
	if err != nil || found.AccessKeyID == "" || found.SecretAccessKey == "" {
		return nil, fmt.Errorf("there are no keys for S3: give the AWS profile %q some, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", s.Profile)
	}
	client, err := minio.New(endpoint.Host, &minio.Options{Creds: keys, Secure: endpoint.Scheme == "https", Region: s.Region, MaxRetries: 3})
	name, prefix, _ := strings.Cut(bucketAndPrefix, "/")
	return bucket{client, name, prefix}, err
}

func (b bucket) key(name string) string { return path.Join(b.prefix, name) }

// explain names the bucket, which the client's errors do not.
func (b bucket) explain(err error) error {
	switch code := minio.ToErrorResponse(err).Code; {
	case err == nil:
		return nil
	case code == minio.NoSuchKey, code == minio.NoSuchBucket:
		return fmt.Errorf("%s%s: %w", s3Scheme, b.name, fs.ErrNotExist)
	}
	return fmt.Errorf("%s%s: %w", s3Scheme, b.name, err)
}

func (b bucket) prepare(ctx context.Context) error {
	exists, err := b.client.BucketExists(ctx, b.name)
	if err == nil && !exists {
		return b.explain(b.client.MakeBucket(ctx, b.name, minio.MakeBucketOptions{}))
	}
	if minio.ToErrorResponse(err).Code == minio.AccessDenied {
		return nil // keys that are only for a prefix may not ask
	}
	return b.explain(err)
}

func (b bucket) put(ctx context.Context, name string, data []byte) error {
	ctx, cancel := context.WithTimeout(ctx, longestTransfer)
	defer cancel()
	options := minio.PutObjectOptions{DisableMultipart: true, SendContentMd5: true}
	_, err := b.client.PutObject(ctx, b.name, b.key(name), bytes.NewReader(data), int64(len(data)), options)
	return b.explain(err)
}

func (b bucket) get(ctx context.Context, name string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, longestTransfer)
	defer cancel()
	body, err := b.client.GetObject(ctx, b.name, b.key(name), minio.GetObjectOptions{})
	if err != nil {
		return nil, b.explain(err)
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	return data, b.explain(err)
}

func (b bucket) list(ctx context.Context, folder string) (found []object, err error) {
	below := func(dir string) string { return strings.TrimPrefix(b.key(dir)+"/", "/") }
	for info := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: below(folder), Recursive: true}) {
		if info.Err != nil {
			return nil, b.explain(info.Err)
		}
		found = append(found, object{strings.TrimPrefix(info.Key, below("")), info.Size})
	}
	return found, ctx.Err()
}

func (b bucket) remove(ctx context.Context, name string) error {
	return b.explain(b.client.RemoveObject(ctx, b.name, b.key(name), minio.RemoveObjectOptions{}))
}

// settle has nothing to do, since a bucket shows only what is durable.
func (bucket) settle(context.Context, string) error { return nil }
