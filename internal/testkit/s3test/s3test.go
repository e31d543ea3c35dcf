// Package s3test gives tests a bucket: on the MinIO that EDGELOG_TEST_S3 names, or else in process.
package s3test

import (
	"context"
	"crypto/rand"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"edgelog/cold"
)

// Start returns the canonical URL of a prefix in a new bucket, which goes when the test ends.
// With CI=true it insists on a real server.
func Start(t testing.TB) (url string, keys cold.Keys) {
	t.Helper()
	endpoint, keys := server(t)
	bucket := "test-" + strings.ToLower(rand.Text())
	makeBucket(t, endpoint, keys, bucket)
	url, err := cold.ParseURL("s3://" + bucket + "/edge?endpoint=" + endpoint)
	if err != nil {
		t.Fatal(err)
	}
	return url, keys
}

func server(t testing.TB) (endpoint string, keys cold.Keys) {
	t.Helper()
	if endpoint = os.Getenv("EDGELOG_TEST_S3"); endpoint != "" {
		if !strings.Contains(endpoint, "://") {
			endpoint = "http://" + endpoint
		}
		return endpoint, cold.Keys{ID: os.Getenv("EDGELOG_TEST_S3_ID"), Secret: os.Getenv("EDGELOG_TEST_S3_SECRET")}
	}
	if os.Getenv("CI") == "true" {
		t.Fatal("CI must test against MinIO: set EDGELOG_TEST_S3, EDGELOG_TEST_S3_ID and EDGELOG_TEST_S3_SECRET")
	}
	fake := httptest.NewServer(gofakes3.New(s3mem.New()).Server())
	t.Cleanup(fake.Close)
	return fake.URL, cold.Keys{ID: "fake-key-id", Secret: "fake-key-secret"}
}

func makeBucket(t testing.TB, endpoint string, keys cold.Keys, bucket string) {
	t.Helper()
	address, err := url.Parse(endpoint)
	if err != nil {
		t.Fatalf("EDGELOG_TEST_S3: %v", err)
	}
	client, err := minio.New(address.Host, &minio.Options{
		Creds:      credentials.NewStaticV4(keys.ID, keys.Secret, ""),
		Secure:     address.Scheme == "https",
		Region:     "us-east-1",
		MaxRetries: 3,
	})
	if err == nil {
		err = client.MakeBucket(t.Context(), bucket, minio.MakeBucketOptions{})
	}
	if err != nil {
		t.Fatalf("making a bucket at %s: %v", endpoint, err)
	}
	t.Cleanup(func() {
		// Only MinIO can be forced; elsewhere the bucket stays.
		_ = client.RemoveBucketWithOptions(context.Background(), bucket, minio.RemoveBucketOptions{ForceDelete: true})
	})
}
