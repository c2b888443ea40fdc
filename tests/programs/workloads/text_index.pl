# Builds and rewrites an index of generated text: alone, on threads and in a forked child.
use strict;
use warnings;
use threads;

use Digest::SHA qw(sha256_hex);
use Storable qw(dclone);

sub generate_text {
    my ($seed, $word_count) = @_;
    my $text = '';
    for my $number (1 .. $word_count) {
        $seed = $seed * 48271 % 2147483647;
        $text .= sprintf('%x', $seed % 30011) x (1 + $seed % 4) . ($number % 12 ? ' ' : "\n");
    }
    return $text;
}

sub index_digest {
    my $text = generate_text(@_);
    my (%places, $line_number);
    for my $line (split /\n/, $text) {
        $line_number++;
        push @{ $places{$_} }, { line => $line_number, text => $line } for split ' ', $line;
    }
    my $copy = dclone(\%places);
    %places = ();
    $text =~ s/(\w+)/$1 . ':' . @{ $copy->{$1} }/ge;
    return sha256_hex($text, map { "$_=$copy->{$_}[-1]{line}" } sort keys %$copy);
}

print 'alone ', index_digest(1, 80_000), "\n";

my @threads = map { scalar threads->create(\&index_digest, $_, 30_000) } 2 .. 5;
print 'thread ', $_->join() // die('a thread failed'), "\n" for @threads;

my $child = open(my $from_child, '-|') // die "fork: $!";
if ($child == 0) {
    print index_digest(6, 30_000), "\n";
    exit 0;
}
print 'child ', <$from_child>;
close $from_child or die "the child ended with status $?";
