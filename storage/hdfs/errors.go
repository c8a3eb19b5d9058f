package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/storage/internal/retry"
)

// request retries a step that moves about size bytes. Its error matches fs.ErrNotExist or
// fs.ErrExist if that is the name node's answer, which only the caller can judge.
func request(ctx context.Context, size int, attempt func() error) error {
	return retry.Do(ctx, size, func(context.Context) error { return classify(attempt()) })
}

// namenodeBackoff is how long the client shuns a name node that has failed, or said that it is on standby.
const namenodeBackoff = 5 * time.Second

func classify(err error) error {
	if err == nil {
		return nil
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if remote := hdfs.Error(nil); errors.As(err, &remote) {
		return classifyException(remote)
	}
	for _, answer := range []error{fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, fs.ErrInvalid} {
		if errors.Is(err, answer) {
			return err
		}
	}
	if strings.HasPrefix(err.Error(), "no available namenodes") {
		return retry.After(namenodeBackoff, err)
	}
	return retry.Transient(err)
}

// classifyException sees those that the client passes on, which differ from call to call.
func classifyException(remote hdfs.Error) error {
	class := remote.Exception()[strings.LastIndex(remote.Exception(), ".")+1:]
	message, _, _ := strings.Cut(remote.Message(), "\n") // and not the stack
	switch class {
	case "FileNotFoundException":
		return fs.ErrNotExist
	case "FileAlreadyExistsException":
		return fs.ErrExist
	case "ParentNotDirectoryException":
		return syscall.ENOTDIR
	case "AccessControlException":
		return fmt.Errorf("%w: %s", fs.ErrPermission, message)
	case "RetriableException", "SafeModeException", "NotReplicatedYetException":
		return retry.Transient(fmt.Errorf("%s: %s", class, message))
	}
	return fmt.Errorf("%s: %s", class, message)
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// blame names the file in an error, and gives it no meaning.
func blame(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}

func readError(name string, err error) error {
	if isMissing(err) {
		return errs.New(errs.NotFound, "%s does not exist", name)
	}
	return blame(name, err)
}

func writeError(name string, err error) error {
	if errors.Is(err, fs.ErrExist) {
		return errs.New(errs.Exists, "%s already exists", name)
	}
	return blame(name, err)
}
