package hdfs

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/user"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"
	kerberos "github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
)

const (
	dialTimeout     = 10 * time.Second
	namenodeTimeout = 30 * time.Second
	datanodeTimeout = 75 * time.Second // an idle write hears from its data node every 30 seconds
)

func (o Opener) clientOptions(c cluster) (options hdfs.ClientOptions, err error) {
	options = hdfs.ClientOptionsFromConf(c.conf)
	options.Addresses, options.User = c.namenodes, cmp.Or(o.User, os.Getenv("HADOOP_USER_NAME"))
	if options.User == "" {
		if current, err := user.Current(); err == nil { // otherwise the client asks for one
			options.User = current.Username
		}
	}
	dialer := &net.Dialer{Timeout: dialTimeout}
	options.NamenodeDialFunc, options.NamenodeReadTimeout, options.NamenodeWriteTimeout = dialer.DialContext, namenodeTimeout, namenodeTimeout
	options.DatanodeDialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return impatient{conn}, nil
	}
	if o.Configure != nil {
		o.Configure(&options)
	}
	// A secure cluster's configuration gives a Kerberos client that is empty.
	if options.KerberosClient == nil || options.KerberosClient.Credentials != nil || options.Token != nil {
		return options, nil
	}
	if file := os.Getenv("HADOOP_TOKEN_FILE_LOCATION"); file != "" {
		if options.Token, err = hdfs.LoadDelegationTokenFile(file); err != nil {
			return options, fmt.Errorf("reading HADOOP_TOKEN_FILE_LOCATION: %w", err)
		}
	} else if options.KerberosClient, err = fromTicketCache(); err != nil {
		return options, fmt.Errorf("the cluster needs a Kerberos ticket in a file, which kinit makes: %w", err)
	}
	return options, nil
}

func fromTicketCache() (*kerberos.Client, error) {
	tickets, err := credentials.LoadCCache(strings.TrimPrefix(cmp.Or(os.Getenv("KRB5CCNAME"), fmt.Sprint("/tmp/krb5cc_", os.Getuid())), "FILE:"))
	if err != nil {
		return nil, err
	}
	realms, err := config.Load(cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"))
	if err != nil {
		return nil, err
	}
	return kerberos.NewFromCCache(tickets, realms)
}

// impatient gives up on a data node that falls silent. The client has only deadlines for a whole file.
type impatient struct{ net.Conn }

func (c impatient) Read(p []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(datanodeTimeout)) // if it fails, so does the read
	return c.Conn.Read(p)
}

func (c impatient) Write(p []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(datanodeTimeout))
	return c.Conn.Write(p)
}
