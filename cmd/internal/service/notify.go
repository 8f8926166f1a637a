package service

import (
	"net"
	"os"
)

// Manager is the service manager that started this process, if any did.
type Manager struct{ socket string }

// TakeManager finds the manager, and keeps programs that we start from speaking for us.
func TakeManager() Manager {
	const variable = "NOTIFY_SOCKET"
	m := Manager{os.Getenv(variable)}
	_ = os.Unsetenv(variable)
	return m
}

// Ready says that the run is up, as sd_notify(3) does.
func (m Manager) Ready() error {
	if m.socket == "" {
		return nil
	}
	conn, err := net.Dial("unixgram", m.socket) // which knows that @ starts an abstract name
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = conn.Write([]byte("READY=1"))
	return err
}
