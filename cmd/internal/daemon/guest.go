package daemon

import (
	"errors"
	"fmt"

	"sidecar/cmd/internal/control"
	"sidecar/cmd/internal/service"
)

// publish lets the allowed user find this run. It comes early, so that they
// learn of a service that fails to start.
func (d *daemon) publish() error {
	if d.System == nil {
		return nil
	}
	other, err := control.Dial(service.SocketDir(d.System.User.UID), 0)
	if err == nil {
		other.Close()
	}
	if !errors.Is(err, control.ErrNoDaemon) {
		return fmt.Errorf("another sidecar already allows %s; stop it first", d.System.User.Name)
	}
	return d.System.Publish()
}

// serve opens the sockets: the owner's, and the allowed user's.
func (d *daemon) serve() (stop func(), err error) {
	d.engine.Daemon = d
	stopGuests := func() {}
	if d.System != nil {
		uid := d.System.User.UID
		if stopGuests, err = control.ServeGuest(service.SocketDir(uid), uid, d.engine.Guests()); err != nil {
			return nil, err
		}
	}
	stopOwners, err := control.Serve(d.State, d.engine.Handle)
	if err != nil {
		stopGuests()
		return nil, err
	}
	return func() {
		stopGuests()
		stopOwners()
	}, nil
}
