package server

import (
	"net/http"
	"net/url"

	"edgelog/internal/api"
	"edgelog/internal/server/reply"
)

// decode fills request from the URL's parameters.
func decode[R any](r *http.Request, params api.Params[R], request *R) error {
	if r.URL.RawQuery == "" {
		return nil
	}
	values, err := urlParams(r)
	if err != nil {
		return err
	}
	if err := params.Decode(values, request); err != nil {
		return reply.Invalid(err)
	}
	return nil
}

func urlParams(r *http.Request) (url.Values, error) {
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, reply.Refuse(http.StatusBadRequest, "the URL's parameters need percent-encoding: %v", err)
	}
	return values, nil
}

func noParams(r *http.Request) error { return decode(r, nil, &struct{}{}) }
