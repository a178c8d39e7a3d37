package maptally;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/**
 * The driver's hands on the cluster. `hadoop jar` starts it, so it has the user's configuration and credentials.
 *
 * <p>It answers requests of {@code id | verb | arguments} until its input ends, which also happens when the driver is
 * killed outright. It then kills the job and removes the temporary folders.
 */
public final class Client {
  /** Tells the driver where the output of Hadoop's scripts ends and the frames begin. */
  private static final String GREETING = "maptally client ready\n";
  /** These stay on this machine, or tidy up, which is worth a try on the connections that are still open. */
  private static final List<String> WITHOUT_TICKET =
      Arrays.asList("get", "set", "ride-out-outages", "keep", "kill", "remove");

  private final JobConf conf = new JobConf(new YarnConfiguration());
  private final Ticket ticket = new Ticket(conf);
  private volatile ClusterFiles files = new ClusterFiles(conf);
  private final ClusterJob job = new ClusterJob(conf);
  private final Set<String> temporary = ConcurrentHashMap.newKeySet();
  private final OutputStream replies = new FileOutputStream(FileDescriptor.out);

  public static void main(String[] arguments) throws Exception {
    System.setOut(System.err);
    new Client().serve();
    System.exit(0);
  }

  private void serve() throws Exception {
    ExecutorService threads = Executors.newCachedThreadPool();
    DataInputStream requests = new DataInputStream(System.in);
    try {
      replies.write(GREETING.getBytes(UTF_8));
      for (Frame next; (next = Frame.read(requests)) != null; ) {
        Frame request = next;
        threads.submit(() -> reply(request));
      }
    } finally {
      job.kill();
      threads.shutdownNow();
      threads.awaitTermination(5, TimeUnit.SECONDS);
      for (String folder : temporary) files.remove(folder);
    }
  }

  private Void reply(Frame request) throws IOException {
    Frame reply;
    try {
      reply = Frame.of("ok", answerWithTicket(request.text(1), request.from(2)));
    } catch (Ticket.Missing missing) {
      reply = Frame.of("no-ticket", missing.getMessage());
    } catch (Throwable error) {
      reply = Frame.error(error);
    }
    synchronized (replies) {
      reply.add(request.bytes(0)).writeTo(replies);
    }
    return null;
  }

  private Frame answerWithTicket(String verb, Frame given) throws Exception {
    if (WITHOUT_TICKET.contains(verb)) return answer(verb, given);
    ticket.require();
    try {
      return answer(verb, given);
    } catch (IOException error) {
      // It may have expired during the request.
      ticket.require();
      throw error;
    }
  }

  /**
   * Makes the job and this client wait some twenty minutes for a NameNode, where they would give up after ten seconds.
   * The driver asks for this once its addresses have answered, so that a mistyped one is still reported at once.
   */
  private void rideOutOutages() {
    String retries = "dfs.client.retry.policy.enabled";
    // With several NameNodes the client waits already, and this policy would keep it from turning to the next one.
    if (conf.getBoolean(retries, false) || !conf.getPropsWithPrefix("dfs.client.failover.proxy.provider.").isEmpty()) return;
    conf.setBoolean(retries, true);
    // Pairs of a pause and a number of tries. They apply to a call, and again to the connection of each of its tries.
    conf.set("dfs.client.retry.policy.spec", "2000,3,12000,8");
    files = new ClusterFiles(conf);
  }

  private Frame answer(String verb, Frame given) throws Exception {
    Frame answer = new Frame();
    switch (verb) {
      case "get":
        for (int at = 0; at < given.size(); at++) answer.add(conf.get(given.text(at)));
        break;
      case "set":
        for (int at = 0; at < given.size(); at += 2) conf.set(given.text(at), given.text(at + 1));
        break;
      case "home": return Frame.of(files.home());
      case "qualify": return Frame.of(files.qualify(given.text(0)));
      case "stat": return files.stat(given.text(0));
      case "list": return files.list(given.text(0));
      case "read": return Frame.of(files.read(given.text(0), given.number(1), (int) given.number(2)));
      case "load": return Frame.of(files.load(given.text(0)));
      case "upload": files.upload(given.text(0), given.text(1), false, () -> {}); break;
      case "download": files.download(given.text(0), given.text(1)); break;
      case "pack": files.pack(given.text(0), given.from(1)); break;
      case "mkdirs": files.makeFolder(given.text(0), given.text(1).equals("private")); break;
      case "chown": files.setOwner(given.text(0), given.text(1), given.text(2)); break;
      case "chmod": files.setMode(given.text(0), (short) given.number(1)); break;
      case "getfacl": return files.accessListOf(given.text(0));
      case "setfacl": files.setAccessList(given.text(0), given.text(1)); break;
      case "rename": files.rename(given.text(0), given.text(1)); break;
      case "remove": files.remove(given.text(0)); break;
      case "remove-at-exit": temporary.add(given.text(0)); break;
      case "keep": temporary.remove(given.text(0)); break;
      case "sync": files.catchUp(given.text(0)); break;
      case "ride-out-outages": rideOutOutages(); break;
      case "submit": return job.submit(given);
      case "poll": return job.poll();
      case "kill": job.kill(); break;
      default: throw new IllegalArgumentException("Unknown request " + verb);
    }
    return answer;
  }
}
