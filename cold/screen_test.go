package cold_test

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"testing"
)

// Swift's s3api and moto label their empty replies so.
func TestEmptyReplyMayBeLabelledHTML(t *testing.T) {
	labelAsHTML := func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, request)
		maps.Copy(w.Header(), reply.Header())
		w.Header().Set("Content-Type", "text/html; charset=UTF-8")
		w.WriteHeader(reply.Code)
	}
	r := s3Rig(t)
	r.misbehave(http.MethodPut, labelAsHTML)
	s := r.stored(1000)
	r.misbehave(http.MethodDelete, labelAsHTML)
	if err := r.tiers.Delete(t.Context(), *s.Object); err != nil || len(r.objects()) > 0 {
		t.Errorf("deleting gave %v, and left %v", err, r.objects())
	}
}
