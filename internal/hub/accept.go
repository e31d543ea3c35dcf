package hub

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"

	"github.com/coder/websocket"

	"edgelog/internal/hub/tunnel"
	"edgelog/internal/text/clip"
	"edgelog/store"
)

const maxLabelBytes = 80

// cloneNeeds is what turns a clone into a gateway of its own.
const cloneNeeds = "an invitation of its own, and an empty data folder"

// A session is one tunnel.
type session struct {
	*tunnel.Client
	name, process string
	machine
	isBeingPinged atomic.Bool
}

// A machine says where a connection came from, so that a person can tell a gateway from its clone.
type machine struct {
	Address string `json:"address"`
	Host    string `json:"host"`
}

func (m machine) String() string { return fmt.Sprintf("%q at %s", m.Host, m.Address) }

// Accept makes a tunnel of a gateway's request, and returns once that is open or refused. It calls onOpen only
// for a gateway that has proved who it is. It returns an error only if it has written nothing.
func (h *Hub) Accept(w http.ResponseWriter, r *http.Request, onOpen func()) error {
	if !h.handshakes.TryAcquire(1) {
		return fmt.Errorf("%w: many gateways are connecting at once", store.ErrBusy)
	}
	defer h.handshakes.Release(1)
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return nil // websocket.Accept has already written the error reply
	}
	ctx, cancel := context.WithTimeout(h.ctx, tunnel.HandshakeTimeout)
	defer cancel()
	address, _, _ := net.SplitHostPort(r.RemoteAddr)
	if err := h.open(ctx, socket, address); err != nil {
		_ = socket.CloseNow()
		return nil
	}
	onOpen()
	return nil
}

func (h *Hub) open(ctx context.Context, socket *websocket.Conn, address string) error {
	challenge := tunnel.Challenge{Release: h.release, Nonce: rand.Text()}
	if err := tunnel.Send(ctx, socket, challenge); err != nil {
		return err
	}
	hello, err := tunnel.Receive[tunnel.Hello](ctx, socket)
	if err != nil {
		return err
	}
	s := &session{name: hello.Gateway, process: hello.Process, machine: machine{address, clip.Text(hello.Host, maxLabelBytes)}}
	protocol, err := h.judge(ctx, challenge, &hello, s)
	if err != nil {
		return errors.Join(err, tunnel.Send(ctx, socket, tunnel.Verdict{Refusal: err.Error()}))
	}
	if err := tunnel.Send(ctx, socket, tunnel.Verdict{Protocol: protocol}); err != nil {
		return err
	}
	if s.Client, err = tunnel.NewClient(ctx, socket); err != nil {
		return err
	}
	h.enter(s, &hello)
	return nil
}

// judge checks a gateway's hello, and enrols the gateway if it is new. It gives the protocol to speak, or the reason to refuse.
func (h *Hub) judge(ctx context.Context, challenge tunnel.Challenge, hello *tunnel.Hello, s *session) (protocol int, err error) {
	if !hello.IsSigned(challenge) {
		return 0, errors.New("the signature is wrong")
	}
	isNew, err := h.registry.admit(hello)
	if errors.Is(err, errInviteTaken) {
		h.noteRefusal(s.name, fmt.Sprintf("a second machine, %s, has its invitation, as a cloned image would: give that one %s", s.machine, cloneNeeds))
	}
	if err != nil {
		return 0, err
	}
	if protocol, err = tunnel.Agree(h.release, hello.Release); err != nil {
		h.noteRefusal(s.name, err.Error())
		return 0, err
	}
	if isNew {
		h.log.Info("a gateway has enrolled", "gateway", s.name, "address", s.Address)
		return protocol, nil
	}
	// After a restart or a power cut, the earlier tunnel may still look open. If it answers, there are two machines.
	if earlier := h.sessionOf(s.name); earlier != nil && earlier.process != s.process && earlier.answers(ctx, pingWait) {
		h.noteRefusal(s.name, fmt.Sprintf("two machines have its key, as a cloned image would: %s is connected, and %s was refused; give that one %s", earlier.machine, s.machine, cloneNeeds))
		return 0, fmt.Errorf("another machine, %s, is connected with this gateway's key, so one is a clone: give this one %s", earlier.machine, cloneNeeds)
	}
	return protocol, nil
}

// enter makes s the current session of its gateway, and closes the one that it replaces.
func (h *Hub) enter(s *session, hello *tunnel.Hello) {
	h.mutex.Lock()
	g := h.gateway(s.name)
	loser := s
	// Check the key again: a revocation during the handshake would have found no tunnel to close.
	if h.ctx.Err() == nil && bytes.Equal(h.registry.find(s.name).Key, hello.Key) {
		loser, g.session = g.session, s
		g.seen.machine, g.Version, g.Since, h.isUnsaved = s.machine, clip.Text(hello.Version, maxLabelBytes), now(), true
	}
	h.mutex.Unlock()
	if loser != nil {
		loser.Close()
	}
	s.OnClose(func() { h.drop(s) })
	h.start(func() { h.askReport(h.ctx, s) })
}

func (h *Hub) drop(s *session) {
	h.mutex.Lock()
	if g := h.gateway(s.name); g.session == s {
		g.session, g.Since, h.isUnsaved = nil, now(), true
	}
	h.mutex.Unlock()
	s.Close()
}

func (h *Hub) sessionOf(name string) *session {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if g := h.gateways[name]; g != nil {
		return g.session
	}
	return nil
}
