package embedded

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// account is who PostgreSQL runs as: this user, or an unprivileged one because PostgreSQL refuses root.
type account struct {
	uid, gid int
}

func isRoot() bool { return os.Geteuid() == 0 }

func chooseAccount(cluster string, hasData bool) (account, error) {
	self := account{uid: os.Geteuid(), gid: os.Getegid()}
	switch {
	case !isRoot():
		return self, nil
	case !hasData:
		return unprivilegedAccount()
	}
	// Keep to the data's owner, even if a better account has been added since.
	info, err := os.Stat(cluster)
	if err != nil {
		return account{}, fmt.Errorf("find the database's owner: %w", err)
	}
	if owner := ownerOf(info); owner.uid != 0 {
		return owner, nil
	}
	suggested, err := unprivilegedAccount()
	if err != nil {
		return account{}, err
	}
	return account{}, fmt.Errorf("the database belongs to root, and PostgreSQL does not run as root. Hand it over with: chown -R %d:%d %q",
		suggested.uid, suggested.gid, cluster)
}

func unprivilegedAccount() (account, error) {
	for _, name := range []string{"postgres", "_postgres", "nobody"} {
		found, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.Atoi(found.Uid)
		gid, gidErr := strconv.Atoi(found.Gid)
		if uidErr == nil && gidErr == nil && uid != 0 {
			return account{uid: uid, gid: gid}, nil
		}
	}
	return account{}, errors.New(`PostgreSQL does not run as root, and this machine has no account "postgres" or "nobody". ` +
		"Run the console as another user, or add the account with: useradd --system postgres")
}

func ownerOf(info fs.FileInfo) account {
	stat := info.Sys().(*syscall.Stat_t)
	return account{uid: int(stat.Uid), gid: int(stat.Gid)}
}

// credential is nil when children keep this process's identity.
func (a account) credential() *syscall.Credential {
	if !isRoot() {
		return nil
	}
	return &syscall.Credential{Uid: uint32(a.uid), Gid: uint32(a.gid)}
}

// own gives the account a folder that this package has just created.
func (a account) own(path string) error {
	if !isRoot() {
		return nil
	}
	return os.Lchown(path, a.uid, a.gid)
}

// canEnter reports whether the account may pass through dir and every folder above it.
func (a account) canEnter(dir string) bool {
	if !isRoot() {
		return true
	}
	// A path with links crosses the folders above the links and those above their targets.
	resolved, err := filepath.EvalSymlinks(dir)
	return err == nil && a.canWalk(dir) && a.canWalk(resolved)
}

func (a account) canWalk(dir string) bool {
	info, err := os.Stat(dir)
	if err != nil {
		return false
	}
	search := fs.FileMode(0o001)
	switch owner := ownerOf(info); {
	case owner.uid == a.uid:
		search = 0o100
	case owner.gid == a.gid:
		search = 0o010
	}
	parent := filepath.Dir(dir)
	return info.Mode()&search != 0 && (parent == dir || a.canWalk(parent))
}
