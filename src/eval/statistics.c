/* How sure a score is. All intervals are of 95%. */
#include "eval/study.h"
#include <math.h>

static const double Z = 1.959964;

/* Student's quantile: from a table for the first two, and then by the Cornish-Fisher series. */
static double t_quantile(double freedom) {
    double z2 = Z * Z;
    return freedom < 2 ? 12.706
           : freedom < 3
               ? 4.303
               : Z * (1 + (z2 + 1) / (4 * freedom) +
                      ((5 * z2 + 16) * z2 + 3) / (96 * freedom * freedom) +
                      (((3 * z2 + 19) * z2 + 17) * z2 - 15) / (384 * freedom * freedom * freedom));
}

double mean_score(outcomes rows) {
    double sum = 0;
    for (size_t i = 0; i < rows.count; i++)
        sum += rows.items[i].score;
    return rows.count ? sum / (double)rows.count : 0;
}

bool is_share(outcomes rows) {
    for (size_t i = 0; i < rows.count; i++)
        if (rows.items[i].score < 0 || rows.items[i].score > 1)
            return false;
    return true;
}

/* Wilson's for rights and wrongs, and Student's for other scores. */
sn_value *score_interval(outcomes rows) {
    double n = (double)rows.count, mean = mean_score(rows), squares = 0;
    bool binary = true, share = is_share(rows);
    for (const outcome *o = rows.items; within(rows, o); o++) {
        binary &= o->score == 0 || o->score == 1;
        squares += (o->score - mean) * (o->score - mean);
    }
    double centre = binary ? (n * mean + Z * Z / 2) / (n + Z * Z) : mean;
    double half = binary  ? Z * sqrt(squares + Z * Z / 4) / (n + Z * Z)
                  : n > 1 ? t_quantile(n - 1) * sqrt(squares / (n - 1) / n)
                          : INFINITY;
    return sn_build("(ff)", fmax(centre - half, share ? 0 : -INFINITY),
                    fmin(centre + half, share ? 1 : INFINITY));
}

/* Row by row. As Bonett and Price do, it adds one win and one loss, so that a few rows that all
 * went one way prove nothing. */
sn_value *comparison(outcomes rows, outcomes baseline) {
    double sum = 0, squares = 0, largest = 0, n = (double)rows.count + 2;
    int64_t wins = 0, losses = 0;
    for (size_t i = 0; i < rows.count && i < baseline.count; i++) {
        double gain = rows.items[i].score - baseline.items[i].score;
        sum += gain;
        squares += gain * gain;
        largest = fmax(largest, fabs(gain));
        wins += gain > 0;
        losses += gain < 0;
    }
    largest = largest == 0 && is_share(rows) ? 1 : largest;
    double half = t_quantile(n - 1) * sqrt(squares + 2 * largest * largest - sum * sum / n) / n;
    double difference = sum / fmax(1, n - 2);
    return sn_build("{s:f, s:(ff), s:i, s:i, s:b}", "difference", difference, "interval",
                    fmin(difference, sum / n - half), fmax(difference, sum / n + half), "wins",
                    wins, "losses", losses, "within_noise", fabs(sum / n) <= half);
}

void write_score(buffer *b, double score, bool share) {
    share ? buffer_printf(b, "%.1f%%", 100 * score) : buffer_printf(b, "%.4g", score);
}

void write_comparison(buffer *b, const sn_value *c, bool share) {
    const sn_value *interval = sn_field(c, "interval");
    double scale = share ? 100 : 1, difference = sn_as_float(sn_field(c, "difference"));
    buffer_printf(b,
                  share ? "%+.1f points (95%% interval %+.1f to %+.1f)"
                        : "%+.4g (95%% interval %+.4g to %+.4g)",
                  scale * difference, scale * sn_as_float(sn_item(interval, 0)),
                  scale * sn_as_float(sn_item(interval, 1)));
    long long wins = sn_as_int(sn_field(c, "wins"));
    buffer_printf(b, ": better on %lld row%s, worse on %lld. That is %s noise.", wins,
                  wins == 1 ? "" : "s", (long long)sn_as_int(sn_field(c, "losses")),
                  sn_as_int(sn_field(c, "within_noise")) ? "within" : "more than");
}
