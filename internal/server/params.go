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

// dropParams takes another protocol's own parameters out of a request, before ours are decoded.
func dropParams(r *http.Request, names ...string) {
	params, address := r.URL.Query(), *r.URL
	for _, name := range names {
		if params.Has(name) {
			params.Del(name)
			address.RawQuery = params.Encode()
		}
	}
	r.URL = &address
}
