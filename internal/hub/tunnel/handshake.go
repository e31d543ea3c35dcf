// Package tunnel is the connection between a gateway and its hub. The gateway dials a WebSocket and proves who it
// is. Then the roles turn round: inside it the hub is an HTTP/2 client, and the gateway serves its usual API.
// docs/internals/format/tunnel.md has the messages.
package tunnel

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

const (
	// Path is the hub's route for tunnels.
	Path = "/api/v1/tunnel"
	// HandshakeTimeout allows for a slow link, and for the hub to try an earlier connection of the same gateway.
	HandshakeTimeout = 30 * time.Second
	maxMessageBytes  = 4 << 10
)

// Headers of the requests that a hub passes on.
const (
	// CallerHeader names the token, at the hub, of whoever made the request.
	CallerHeader = "Edgelog-Caller"
	// OpenPortHeader says that the caller needed no token.
	OpenPortHeader = "Edgelog-Open-Port"
	// ReadOnlyHeader says that the caller may not write, which only the gateway can tell that a SQL statement would.
	ReadOnlyHeader = "Edgelog-Read-Only"
)

// Routes that a gateway has only in the tunnel. They need no right.
const (
	ReportPath = "/tunnel/report"
	PingPath   = "/tunnel/ping"
)

// A Release says which program is at one end, and which versions of the protocol it speaks.
type Release struct {
	Version string `json:"version"`
	Oldest  int    `json:"oldest_protocol"`
	Newest  int    `json:"newest_protocol"`
}

// ThisRelease describes this program.
func ThisRelease(version string) Release { return Release{version, 1, 1} }

// Agree gives the newest protocol that both speak, or says which one to upgrade.
func Agree(hub, gateway Release) (protocol int, err error) {
	if protocol = min(hub.Newest, gateway.Newest); protocol >= max(hub.Oldest, gateway.Oldest) {
		return protocol, nil
	}
	older := "hub"
	if gateway.Newest < hub.Oldest {
		older = "gateway"
	}
	return 0, fmt.Errorf("the hub (release %.40q, protocols %d to %d) and the gateway (release %.40q, protocols %d to %d) have no protocol in common: upgrade the %s",
		hub.Version, hub.Oldest, hub.Newest, gateway.Version, gateway.Oldest, gateway.Newest, older)
}

// A Challenge is the hub's first message.
type Challenge struct {
	Release
	Nonce string `json:"nonce"`
}

// A Hello is the gateway's answer.
type Hello struct {
	Release
	Gateway    string `json:"gateway"`
	Key        []byte `json:"key"`
	Signature  []byte `json:"signature"`
	Invitation string `json:"invitation,omitempty"` // its secret

	// These tell apart two machines that have one key.
	Process string `json:"process"` // random, and new at each start
	Host    string `json:"host"`
}

// A Verdict ends the handshake.
type Verdict struct {
	Protocol int    `json:"protocol,omitempty"`
	Refusal  string `json:"refusal,omitempty"`
}

func signedText(nonce, gateway string) []byte {
	return fmt.Appendf(nil, "edgelog-tunnel\n%s\n%s", gateway, nonce)
}

// Sign proves that the hello comes from the holder of a key, and is for this connection.
func (h *Hello) Sign(key ed25519.PrivateKey, c Challenge) {
	h.Key, h.Signature = key.Public().(ed25519.PublicKey), ed25519.Sign(key, signedText(c.Nonce, h.Gateway))
}

// IsSigned checks what Sign did.
func (h *Hello) IsSigned(c Challenge) bool {
	return len(h.Key) == ed25519.PublicKeySize && ed25519.Verify(h.Key, signedText(c.Nonce, h.Gateway), h.Signature)
}

// A Message is one step of the handshake.
type Message interface{ Challenge | Hello | Verdict }

// Send writes a message.
func Send[M Message](ctx context.Context, socket *websocket.Conn, message M) error {
	return wsjson.Write(ctx, socket, message)
}

// Receive reads a message of bounded size.
func Receive[M Message](ctx context.Context, socket *websocket.Conn) (message M, err error) {
	socket.SetReadLimit(maxMessageBytes)
	err = wsjson.Read(ctx, socket, &message)
	return message, err
}
