package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"edgelog/internal/query/pick"
	"edgelog/internal/roots"
	"edgelog/internal/text/clip"
	"edgelog/internal/text/jsonvalue"
	"edgelog/internal/text/units"
)

const (
	valueHole = "{value}"

	defaultTimeout, maxTimeout = 2 * time.Second, 10 * time.Second
	defaultCache               = 10 * time.Minute
	// pauseAfterFailure is how long a service that failed gets no requests.
	pauseAfterFailure = 15 * time.Second

	// timeoutsPerBatch bounds the wait for a service that answers, but slowly.
	timeoutsPerBatch = 3

	maxConnections = 8
	maxRedirects   = 3
	maxKeyBytes    = 256
	maxReplyBytes  = 64 << 10
)

// A ServiceSpec names an HTTP service that translates values.
type ServiceSpec struct {
	URL       string `toml:"url"`
	Value     string `toml:"value,omitempty"` // the path in a JSON reply; without it the reply is the text
	Timeout   string `toml:"timeout,omitempty"`
	Cache     string `toml:"cache,omitempty"`
	TokenFile string `toml:"token_file,omitempty"`
}

type service struct {
	ServiceSpec
	timeout, keep time.Duration
	token         string
	client        *http.Client

	mutex   sync.Mutex
	cache   cache
	outage  string // why requests are paused
	retryAt time.Time
}

func newService(spec ServiceSpec, env Environment) (*service, error) {
	u, err := url.Parse(spec.URL)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || !strings.Contains(u.Path+u.RawQuery, valueHole):
		return nil, errors.New(`write the url like "http://assets.example/orders/{value}", with {value} after the host`)
	case u.User != nil:
		return nil, errors.New("the url holds a password: give a bearer token in a token_file")
	}
	s := &service{ServiceSpec: spec, timeout: defaultTimeout, keep: defaultCache}
	if spec.Timeout != "" {
		s.timeout, err = units.ParseDuration(spec.Timeout)
		if err != nil || s.timeout <= 0 || s.timeout > maxTimeout {
			return nil, fmt.Errorf("timeout %q is not a span such as 500ms, up to %s", spec.Timeout, maxTimeout)
		}
	}
	if spec.Cache != "" {
		if s.keep, err = units.ParseDuration(spec.Cache); err != nil {
			return nil, fmt.Errorf("cache: %w", err)
		}
	}
	if spec.TokenFile != "" && env.ReadFile != nil {
		token, err := env.ReadFile(spec.TokenFile)
		if err != nil {
			return nil, err
		}
		s.token = strings.TrimSpace(string(token))
		if len(strings.Fields(s.token)) != 1 {
			return nil, fmt.Errorf("%s must hold the token and nothing else", spec.TokenFile)
		}
	}
	// There is no proxy, and no redirect leaves the service.
	s.client = &http.Client{
		Transport: &http.Transport{MaxConnsPerHost: maxConnections, MaxIdleConnsPerHost: maxConnections,
			IdleConnTimeout: pauseAfterFailure, MaxResponseHeaderBytes: maxReplyBytes},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if len(via) > maxRedirects || next.URL.Scheme != u.Scheme || next.URL.Host != u.Host {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
	return s, nil
}

// fetch waits about one time-out for a service that is down, and a few for one that is slow. In both
// cases the service gets no more requests during this run.
func (s *service) fetch(ctx context.Context, r *run, keys []string) []answer {
	giveUp, earlier := time.Now().Add(timeoutsPerBatch*s.timeout), r.outages[s]
	answers := make([]answer, len(keys))
	var requests errgroup.Group
	requests.SetLimit(maxConnections)
	for i, key := range keys {
		requests.Go(func() error {
			known, fresh, outage := s.lookUpCached(key)
			outage = cmp.Or(earlier, outage)
			if outage == "" && time.Now().After(giveUp) {
				outage = tooSlow
			}
			answers[i] = known
			if fresh {
				return nil
			}
			if outage == "" {
				answers[i], outage = s.ask(ctx, key)
				if ctx.Err() == nil { // a cancelled request is not the service's failure
					s.storeResult(key, answers[i], outage)
				}
			}
			if outage == "" {
				return nil
			}
			answers[i] = cmp.Or(known, answer{failure: outage}) // an old name is better than none
			return errors.New(outage)
		})
	}
	if err := requests.Wait(); err != nil {
		r.outages[s] = err.Error()
	}
	return answers
}

const tooSlow = "the service did not answer in time"

// ask makes one request. What it says of a failure never has the URL, which readers need not know.
func (s *service) ask(ctx context.Context, key string) (a answer, outage string) {
	if len(key) > maxKeyBytes || strings.Contains("/"+strings.ReplaceAll(key, `\`, "/")+"/", "/../") || key == "." {
		return answer{failure: "it cannot be put in a URL"}, ""
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	escaped := strings.ReplaceAll(url.QueryEscape(key), "+", "%20") // right in a path and in a query
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.ReplaceAll(s.URL, valueHole, escaped), nil)
	if err != nil {
		return answer{failure: "it cannot be put in a URL"}, ""
	}
	if s.token != "" {
		request.Header.Set("Authorization", "Bearer "+s.token)
	}
	if request.URL.Scheme == "https" {
		roots.Load()
	}
	var body []byte
	response, err := s.client.Do(request)
	if err == nil {
		defer func() { _ = response.Body.Close() }()
		body, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return a, tooSlow
	case err != nil:
		return a, "the service cannot be reached"
	}
	return s.interpret(response.StatusCode, body)
}

const unknownToService = "the service does not know it"

func (s *service) interpret(status int, body []byte) (a answer, outage string) {
	refusal := fmt.Sprintf("the service answered %d %s", status, http.StatusText(status))
	switch {
	case status == http.StatusUnauthorized, status == http.StatusTooManyRequests, status > http.StatusInternalServerError:
		return a, refusal
	case status == http.StatusNotFound, status == http.StatusNoContent:
	case status != http.StatusOK:
		return answer{failure: refusal}, ""
	case len(body) > maxReplyBytes:
		return answer{failure: "the service's reply is too long"}, ""
	case s.Value == "":
		a.text = strings.TrimSpace(string(body))
	case !gjson.ValidBytes(body):
		return answer{failure: "the service's reply is not JSON"}, ""
	default:
		found := pick.Within(gjson.ParseBytes(body), s.Value)
		a.text = eachElement(found, func(value gjson.Result) answer { return answer{text: jsonvalue.Text(value)} }).text
	}
	a.text = clip.Text(a.text, maxAnswerBytes)
	if a.text == "" {
		a.failure = unknownToService
	}
	return a, ""
}
