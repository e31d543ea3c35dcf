//go:build !linux

package folder

import (
	"context"
	"errors"
	"net"
)

func dialSpare(context.Context, string) (net.Conn, error) { return nil, errors.ErrUnsupported }
func listenSpare(string) (net.Listener, error)            { return nil, errors.ErrUnsupported }
