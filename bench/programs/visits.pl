# Splits a web server's log into visits, and reports on visitors, pages and search terms.
use strict;
use warnings;

my (%visits, %pages, %terms);
while (my $line = <>) {
    my ($visitor, $time, $method, $target, $status, $bytes) =
        $line =~ /^(\S+) \[(\d+)\] "(\w+) (\S+)" (\d+) (\d+)$/ or die "bad line: $line";
    my ($path, $query) = split /\?/, $target;
    my %parameters = map { split /=/ } split /&/, $query;
    $terms{ ucfirst $_ }++ for split /\+/, $parameters{q};
    $pages{$path}{$status} += $bytes;
    push @{ $visits{$visitor} },
        { time => $time, method => $method, path => [ split m{/}, $path ], query => \%parameters };
}

for my $visitor (sort keys %visits) {
    my @requests = sort { $a->{time} <=> $b->{time} } @{ delete $visits{$visitor} };
    my @trail = map { "$_->{method} $_->{path}[-1] ($_->{query}{page})" } @requests;
    print "$visitor: ", join(' > ', @trail), "\n";
}
for my $path (sort keys %pages) {
    print "$path ", join(',', map { "$_=$pages{$path}{$_}" } sort keys %{ $pages{$path} }), "\n";
}
print "$_ $terms{$_}\n" for sort { $terms{$b} <=> $terms{$a} or $a cmp $b } keys %terms;
