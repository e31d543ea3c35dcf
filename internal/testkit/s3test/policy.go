package s3test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7/pkg/credentials"

	"edgelog/cold"
)

// Actions are all that a gateway needs the right to do.
var Actions = []string{"s3:ListBucket", "s3:GetObject", "s3:PutObject", "s3:DeleteObject"}

// StartConfined is Start with keys that may do only those actions, and only under one gateway's prefix.
// MinIO enforces that with a policy. Before any other server, a relay does.
func StartConfined(t testing.TB, gateway string, actions []string) (url string, keys cold.Keys) {
	t.Helper()
	prefix := "edge/" + cold.EscapeName(gateway) + "/"
	if !isMinIO(t) {
		return StartBehind(t, func(w http.ResponseWriter, r *http.Request, bucket http.Handler) {
			if action, name := actionOf(r); slices.Contains(actions, action) && strings.HasPrefix(name, prefix) {
				bucket.ServeHTTP(w, r)
			} else {
				Refuse(w, http.StatusForbidden, "AccessDenied", "Access Denied.")
			}
		})
	}
	url, root := Start(t)
	bucket, _, _ := strings.Cut(strings.TrimPrefix(url, "s3://"), "/")
	endpoint, _ := server(t)
	role, err := credentials.NewSTSAssumeRole(endpoint,
		credentials.STSAssumeRoleOptions{AccessKey: root.ID, SecretKey: root.Secret, Policy: policy(bucket, prefix, actions)})
	if err != nil {
		t.Fatal(err)
	}
	confined, err := role.GetWithContext(&credentials.CredContext{Client: http.DefaultClient})
	if err != nil {
		t.Fatal(err)
	}
	return url, cold.Keys{ID: confined.AccessKeyID, Secret: confined.SecretAccessKey, Token: confined.SessionToken}
}

func isMinIO(t testing.TB) bool {
	if os.Getenv("EDGELOG_TEST_S3") == "" {
		return false
	}
	endpoint, _ := server(t)
	reply, err := http.Head(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	_ = reply.Body.Close()
	return reply.Header.Get("Server") == "MinIO"
}

func actionOf(r *http.Request) (action, name string) {
	if query := r.URL.Query(); query.Has("list-type") {
		return "s3:ListBucket", query.Get("prefix")
	}
	_, name, _ = strings.Cut(r.URL.Path[1:], "/")
	return map[string]string{http.MethodGet: "s3:GetObject", http.MethodPut: "s3:PutObject", http.MethodDelete: "s3:DeleteObject"}[r.Method], name
}

func policy(bucket, prefix string, actions []string) string {
	var statements []string
	for _, action := range actions {
		scope := fmt.Sprintf(`"Resource": "arn:aws:s3:::%s/%s*"`, bucket, prefix)
		if action == "s3:ListBucket" {
			scope = fmt.Sprintf(`"Resource": "arn:aws:s3:::%s", "Condition": {"StringLike": {"s3:prefix": "%s*"}}`, bucket, prefix)
		}
		statements = append(statements, fmt.Sprintf(`{"Effect": "Allow", "Action": %q, %s}`, action, scope))
	}
	return `{"Version": "2012-10-17", "Statement": [` + strings.Join(statements, ",") + `]}`
}
